#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace ladon {

/// The last lines of a log that are not blank, each as a terminal would have left it, from no more than `most_bytes`.
/// Empty if it is no file. Throws Error if it cannot be read.
std::vector<std::string> log_tail(const std::filesystem::path& file, std::size_t most_bytes);

}  // namespace ladon
