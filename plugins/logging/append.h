#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include <ladon/error.h>

namespace ladon::logging {

/// The bytes are with the system when this returns, so a process that is killed loses none.
inline void append(const std::filesystem::path& file, std::string_view bytes) {
  std::ofstream out(file, std::ios::binary | std::ios::app);
  if (!(out << bytes << std::flush))
    throw Error("cannot write '" + file.string() + "': " + std::generic_category().message(errno));
}

}  // namespace ladon::logging
