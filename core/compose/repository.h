#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <ladon/compose.h>

#include "core/compose/defaults_entry.h"
#include "core/config/formats/source.h"

namespace ladon {

/// One config, ready to be composed.
struct ConfigFile {
  Value content;  ///< Without its defaults list.
  std::vector<DefaultsEntry> defaults;
  std::optional<std::string> package;  ///< From its `# @package` line.
};

/// One stop on the search path.
struct SearchEntry {
  enum class Kind : std::uint8_t {
    folder,
    builtin,  ///< Hydra's own files, which no tree can shadow.
    schemas,  ///< The program's stored configs, then those that Hydra and its plugins define in code.
  };

  Kind kind;
  std::string provider;  ///< Who put it there, in Hydra's words: "main", "command-line".
  std::string url;       ///< "file:///abs/conf", "pkg://hydra.conf".
  std::filesystem::path folder;
};
using SearchPath = std::vector<SearchEntry>;

/// The texts of config files, each under its folder's URL and its path there: "file:///abs/conf/db/mysql.yaml".
using ConfigSources = std::map<std::string, SourcePtr>;

/// Finds and reads configs along a search path. Each folder is listed once and each file is parsed once.
class Repository {
 public:
  explicit Repository(ConfigStore store, VersionBase version_base = {})
      : store_(std::move(store)), version_base_(std::move(version_base)) {}

  const VersionBase& version_base() const { return version_base_; }
  const SearchPath& search_path() const { return search_path_; }
  void set_search_path(SearchPath path) { search_path_ = std::move(path); }

  /// The config at a path such as "db/mysql", with or without its extension. Null when there is none.
  const ConfigFile* find(const std::string& config_path);
  bool is_group(const std::string& group);
  /// Sorted. The group "" is the top of the tree.
  std::vector<std::string> options(const std::string& group);
  std::vector<std::string> subgroups(const std::string& group);
  /// The path of every group that has options, sorted.
  std::vector<std::string> groups();

  /// The files that have been read from folders.
  const ConfigSources& sources() const { return sources_; }
  /// Whether a folder or a file that has been read may now be different on the disk. Not for a frozen repository.
  bool is_out_of_date() const;
  /// The identity of each config that has been read: a key of sources(), or "structured:///" and a stored config's
  /// path.
  std::vector<std::string> opened() const;
  /// Whether one of those is from the program's ConfigStore.
  bool has_opened_stored() const { return has_opened_stored_; }
  /// From now on the folders hold these files and no others, whatever is on the disk.
  void freeze(ConfigSources sources);

  /// The schema of the `ladon` node.
  const Value& ladon_settings();

  void warn(const Diagnostic& warning);
  /// Warns if a package has `_group_` or `_name_` in it, unless the version base gives them their meaning.
  void warn_of_old_keywords(const std::string& package, const Origin& origin);
  /// What has been noticed since the last call, each thing once.
  std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

  /// Whether the ConfigStore is that of a Python script.
  bool has_python_store = false;
  /// Where else a missing config may be, if the program knows.
  std::string advice_on_missing_config;

 private:
  struct Listing {
    std::filesystem::path path;  ///< Empty unless it was read from the disk.
    bool exists = false;
    std::set<std::string> files;
    std::set<std::string> folders;

    static Listing of(const std::filesystem::path& folder);
    bool operator==(const Listing&) const = default;
    /// Takes in a file that lies somewhere below the folder `prefix`, or ignores it.
    void add_below(std::string_view prefix, std::string_view file);
  };

  const Listing& list(const SearchEntry& entry, const std::string& group);
  const ConfigFile& open(const SearchEntry& entry, const std::string& group, const std::string& file);
  ConfigFile read(const SourcePtr& source, Value content);

  ConfigStore store_;
  VersionBase version_base_;
  SearchPath search_path_;
  std::map<std::string, Listing> listings_;
  std::map<std::string, ConfigFile> files_;
  ConfigSources sources_;
  bool is_frozen_ = false;
  bool has_opened_stored_ = false;
  std::set<std::string> warned_;
  std::vector<std::string> warnings_;
};

}  // namespace ladon
