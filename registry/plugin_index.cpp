#include "registry/plugin_index.h"

#include <fmt/format.h>

namespace ladon {

PluginIndex::PluginIndex(const std::vector<std::filesystem::path>& folders) {
  for (const std::filesystem::path& folder : folders) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder, ignored))
      faults_.push_back(fmt::format("the plugin path has '{}', which is no folder", folder.string()));
  }
  for (const std::filesystem::path& file : find_manifests(folders)) {
    try {
      manifests_.push_back(Manifest::read(file));
    } catch (const ConfigError& error) {
      faults_.push_back(fmt::format("the manifest {} was left out: {}", file.string(), error.diagnostic().message));
    }
  }
  for (const Manifest& manifest : manifests_) {
    for (const Map::Entry& target : manifest.targets) {
      for (const std::string& name : target_names(target)) offers_[name].push_back({&manifest, &target});
    }
  }
}

}  // namespace ladon
