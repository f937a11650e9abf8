#pragma once

#include <optional>
#include <string>
#include <vector>

#include <ladon/value.h>

#include "core/compose/version_base.h"

namespace ladon {

/// One line of a defaults list: a config (`- db/mysql@backup`), or a group with its choice (`- optional db: mysql`).
struct DefaultsEntry {
  bool is_group = false;
  std::string path;  ///< Of the config or the group, as written: from the top if it starts with '/'.
  Value choice;      ///< Of a group: an option, a list of options, or null.
  std::optional<std::string> package;
  bool optional = false;
  bool overrides = false;
  bool appended = false;  ///< By `+group=option`.
  Origin origin;
  std::string ignored_words;  ///< Before the group, and no keywords. Hydra skips them.

  // Where the entry stands, which place_below() sets.
  std::string parent_group;
  std::string parent_package;
  /// Under 1.1, `_name_` in a package is the name of the config, and `_group_` is a keyword in headers too.
  VersionBase version_base;

  /// Fixes the entry's place. `_group_` and `_here_` in its package get their meaning here.
  void place_below(std::string group_of_parent, std::string package_of_parent);

  bool is_self() const { return is_group ? choice == "_self_" : path == "_self_"; }
  /// The group's path from the top of the tree. For a config, the group that it lies in.
  std::string group() const;
  /// The path of the config that the entry stands for. A group's choice must be one option.
  std::string config_path() const;
  /// Where the config's content goes, given its own `# @package` line.
  std::string final_package(const std::optional<std::string>& header) const;
  /// What an override must say to change this entry: "db", or "db@backup" when it is not in its default package.
  std::string override_key() const;
};

/// Throws ConfigError for a list that is not one, or an item of no known form.
std::vector<DefaultsEntry> parse_defaults_list(const Value& list, const VersionBase& version_base);

/// Throws ConfigError unless `choice` is null, a name or a list of names.
void check_choice(const std::string& group, const Value& choice);

}  // namespace ladon
