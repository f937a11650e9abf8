#pragma once

#include <cstddef>
#include <string>

#include "core/config/formats/source.h"

namespace ladon {

/// Throws a ConfigError that gives yaml-cpp's complaint in plain words, with its likely cause. The complaint is about
/// the source's byte at `offset`, and the last node that yaml-cpp read starts at `last_node`.
[[noreturn]] void explain_yaml_error(const std::string& complaint, const SourcePtr& source, std::size_t offset,
                                     std::size_t last_node);

// Faults that either yaml-cpp or the corrections may be the first to find.
[[noreturn]] void refuse_yaml_tab(const Origin& tab);
[[noreturn]] void refuse_yaml_escape(const Origin& backslash);
/// Throws ConfigError if a no-break space follows a colon between two offsets.
void refuse_no_break_space(const SourcePtr& source, std::size_t from, std::size_t to);

}  // namespace ladon
