#pragma once

#include <filesystem>
#include <vector>

namespace ladon {

// These folders are found from where libladon is, so a build folder and an installation can each be moved.

/// Holds the shipped cfgs/ and data/.
std::filesystem::path share_folder();
/// The folders of LADON_PLUGIN_PATH, then ladon's own.
std::vector<std::filesystem::path> plugin_folders();
/// The folders of configs that the plugins in plugin_folders() bring.
std::vector<std::filesystem::path> plugin_config_folders();

}  // namespace ladon
