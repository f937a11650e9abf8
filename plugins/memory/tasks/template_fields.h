#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/error.h>

// In a task's template a {word} is a field, and {{word}} is the text {word} unless that word is a known field. All
// other braces are text, so that a prompt can hold JSON or code.

namespace ladon::memory {

/// The message and the notes for the first field of `text` that is not among `known`, if there is one.
std::optional<Diagnostic> find_unknown_field(std::string_view text, const std::vector<std::string>& known);

/// Turns each {{word}} into {word}, except for the known fields.
std::string unescape_braces(std::string_view text, const std::vector<std::string>& known);

/// The fields of a prompt.
std::vector<std::string> prompt_fields();

}  // namespace ladon::memory
