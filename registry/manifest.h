#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <ladon/registry.h>

namespace ladon {

/// NAME.ladon.json: what a plugin offers, readable without loading it.
struct Manifest {
  static constexpr int format = 1;

  std::filesystem::path file;
  std::filesystem::path library;
  std::string abi;
  Map targets;  ///< As Registry::catalog() gives them.

  /// Throws ConfigError for a damaged one, or one of a newer format.
  static Manifest read(const std::filesystem::path& file);
};

/// The manifests in the folders, each once, in the order of the folders and then of their names.
std::vector<std::filesystem::path> find_manifests(const std::vector<std::filesystem::path>& folders);

/// Loads a plugin and returns the text of its manifest.
std::string make_manifest(const std::filesystem::path& library);

/// The names of one target of a catalog: its own, then its aliases.
std::vector<std::string> target_names(const Map::Entry& target);

}  // namespace ladon
