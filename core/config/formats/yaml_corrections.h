#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/config/formats/source.h"

/// Each function mends one way in which yaml-cpp reads a file differently from PyYAML, which Hydra uses. The `refuse_`
/// functions throw ConfigError if they find their fault. Offsets count bytes from the start of the source.
namespace ladon::yaml_corrections {

// Before parsing.

/// yaml-cpp lets control characters through, although YAML forbids them.
void refuse_control_characters(const SourcePtr& source);

/// yaml-cpp reads a flow collection to its end before it reports any of it, so the limit on nesting would come too
/// late.
void refuse_endless_brackets(const SourcePtr& source);

/// yaml-cpp accepts an unclosed quote when only blank lines follow it. A comment at the end makes it notice.
std::string with_closing_comment(std::string text);

// While parsing.

/// yaml-cpp lets some tabs in the indentation pass, and blames others on something else. `origin` and `offset` both
/// name one place in the line to check.
void refuse_tab_indentation(const Origin& origin, std::size_t offset);

/// yaml-cpp takes a last line without a colon for a key. It makes up a null value, and places it where the key is.
void refuse_key_without_colon(const Origin& key, std::size_t key_offset, std::size_t null_offset);

/// yaml-cpp writes the escapes \N and \_ as single Latin-1 bytes. Returns the scalar in UTF-8.
std::string repair_escapes(const std::string& scalar);

/// Blank lines before a closing quote are line breaks of the text, and yaml-cpp drops some. Returns the line breaks to
/// append to `content`, which is yaml-cpp's reading of the scalar whose anchor, tag or quote starts at the offset `at`.
std::string lost_line_breaks(std::string_view text, std::size_t at, const std::string& content);

// After parsing.

/// yaml-cpp drops a line that starts with '%' after the last node, as a directive for a document that never comes.
void refuse_dropped_directive(const SourcePtr& source, std::size_t last_node);

}  // namespace ladon::yaml_corrections
