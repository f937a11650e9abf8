#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/compose/defaults_entry.h"
#include "core/compose/override.h"

namespace ladon {

/// The books that are kept while defaults lists expand: what the command line and `override` entries ask of each
/// group, and what each group has got. Groups go by DefaultsEntry::override_key().
class GroupChoices {
 public:
  /// Takes an override that names a group.
  void request(const Override& override);
  /// Takes an `override` entry. The first request for a group wins, so the command line beats every file.
  void request(const DefaultsEntry& entry);

  /// The entries that `+group=option` adds to the primary config's list.
  const std::vector<DefaultsEntry>& appended() const { return appended_; }

  /// Gives a group's entry the choice that was requested for it, if any.
  void apply(DefaultsEntry& entry);
  /// Whether `~group` removes this entry.
  bool removes(const DefaultsEntry& entry);
  /// Notes a group's final choice. Throws ConfigError if it already has another.
  void record(const DefaultsEntry& entry);
  const Map& recorded() const { return recorded_; }

  /// Throws ConfigError for a request that no entry matched.
  void check_all_used() const;

 private:
  struct Request {
    Value choice;
    Origin origin;
    /// Whether an `override` entry aims below the top only because its file is there.
    bool has_package_of_file = false;
    bool used = false;
  };

  [[noreturn]] void refuse_unmatched(const std::string& key, const Request& request, std::string_view verb) const;

  std::map<std::string, Request> changes_;
  std::map<std::string, Request> removals_;
  std::vector<DefaultsEntry> appended_;
  Map recorded_;
};

}  // namespace ladon
