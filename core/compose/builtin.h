#pragma once

#include <span>
#include <string_view>

namespace ladon {

struct BuiltinFile {
  std::string_view path;  ///< Below core/compose/builtin.
  std::string_view text;
};

/// The files of core/compose/builtin, which the build embeds.
std::span<const BuiltinFile> builtin_files();

}  // namespace ladon
