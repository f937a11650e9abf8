#pragma once

#include <filesystem>

namespace ladon {

/// --diff: prints how the configs of two jobs differ. Throws ConfigError for a folder that is not a job's.
void show_diff(const std::filesystem::path& one, const std::filesystem::path& other, bool as_json);

}  // namespace ladon
