#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ladon::memory {

/// The content of the archive's member of that name, in whichever of its folders. Nothing is written to disk. Throws
/// Error if the archive is damaged or needs zip64, or if the member is encrypted or neither stored nor deflated.
std::optional<std::string> read_zip_member(const std::filesystem::path& archive, std::string_view name);

}  // namespace ladon::memory
