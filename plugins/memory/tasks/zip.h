#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace ladon::memory {

/// The content of the first member with this file name, in any folder of the archive, or nothing if there is none. Only
/// that member is read, and nothing is written to disk. Throws Error if it is damaged or encrypted.
std::optional<std::string> read_zip_member(const std::filesystem::path& archive, const std::string& name);

}  // namespace ladon::memory
