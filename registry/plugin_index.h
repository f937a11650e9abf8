#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "registry/manifest.h"

namespace ladon {

/// Which plugin offers which target, from the manifests alone. A manifest that cannot be read stops nothing; it is
/// mentioned when a target is not found.
class PluginIndex {
 public:
  struct Offer {
    const Manifest* manifest;
    const Map::Entry* target;
  };

  explicit PluginIndex(const std::vector<std::filesystem::path>& folders);
  PluginIndex(const PluginIndex&) = delete;
  PluginIndex& operator=(const PluginIndex&) = delete;

  const std::vector<Manifest>& manifests() const { return manifests_; }
  /// By name and by alias. More than one is a clash.
  const std::map<std::string, std::vector<Offer>>& offers() const { return offers_; }
  /// A line for each folder and manifest that was left out.
  const std::vector<std::string>& faults() const { return faults_; }

 private:
  std::vector<Manifest> manifests_;
  std::map<std::string, std::vector<Offer>> offers_;
  std::vector<std::string> faults_;
};

}  // namespace ladon
