#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ladon {

/// The SHA-256 digest in hexadecimal, as `sha256sum` prints it.
std::string sha256(std::string_view bytes);
/// Throws Error if the file cannot be read.
std::string sha256_of_file(const std::filesystem::path& file);

}  // namespace ladon
