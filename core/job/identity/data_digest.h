#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// The digests here notice changes. They are not cryptographic, so those of secrets belong in private files.

namespace ladon {

/// Data up to this size is read, so that a copy of it has the same digest. Reading more would delay every job.
constexpr std::uintmax_t most_bytes_digested = 64 << 20;
/// How many entries of a folder count: those nearest to its top, in the order of their names.
constexpr std::size_t most_entries_digested = 10'000;

/// The digest of a file's content, or of the names and contents of a folder's files, apart from hidden ones and
/// Python's caches. For more than most_bytes_digested, it is stamp_of_data. Empty if `path` is neither a file nor a
/// folder, or cannot be read.
std::optional<std::string> digest_of_data(const std::filesystem::path& path);
/// The digest of the same files' names, sizes and modification times.
std::optional<std::string> stamp_of_data(const std::filesystem::path& path);

}  // namespace ladon
