#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <ladon/config.h>

namespace ladon {

/// NAME.ladon.json: what a plugin offers, readable without loading it.
struct Manifest {
  static constexpr int format = 1;

  struct Entry {
    std::vector<std::string> names;  ///< The target's own, then its aliases.
    std::string interface;
    Config signature;  ///< For Signature::read.
  };

  std::filesystem::path file;
  std::filesystem::path library;
  std::string abi;
  std::vector<Entry> targets;
  std::vector<std::string> resolvers;

  /// Throws ConfigError if the file is damaged, or is of a newer format.
  static Manifest read(const std::filesystem::path& file);
};

/// The entries of the folders whose names end in `suffix`: each once, in the order of the folders and then of the
/// names.
std::vector<std::filesystem::path> find_plugin_files(const std::vector<std::filesystem::path>& folders,
                                                     std::string_view suffix);
inline constexpr std::string_view manifest_suffix = ".ladon.json";
/// The suffix of a plugin's folder of configs. It is found by its name, so that composing reads no manifest.
inline constexpr std::string_view configs_suffix = ".ladon.cfgs";

/// Loads a plugin and returns the text of its manifest.
std::string make_manifest(const std::filesystem::path& library);

}  // namespace ladon
