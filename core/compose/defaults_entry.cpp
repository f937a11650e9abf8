#include "core/compose/defaults_entry.h"

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon {
namespace {

constexpr std::string_view global = "_global_";

std::string joined(const std::string& head, char separator, const std::string& tail) {
  return head.empty() || tail.empty() ? head + tail : head + separator + tail;
}

std::string as_package(const std::string& group) { return text::replace_all(group, "/", "."); }

/// The group as the entry names it, without the parent's.
std::string own_group(const DefaultsEntry& entry) {
  const std::string path = entry.path.substr(entry.path.starts_with('/') ? 1 : 0);
  const std::size_t slash = path.rfind('/');
  return entry.is_group ? path : slash == std::string::npos ? "" : path.substr(0, slash);
}

/// A group's choice must be one option.
std::string own_name(const DefaultsEntry& entry) {
  return entry.is_group ? entry.choice.string() : entry.path.substr(entry.path.rfind('/') + 1);
}

/// Splits "name@package".
void set_name(DefaultsEntry& entry, const std::string& text) {
  const std::size_t at = text.find('@');
  entry.path = text.substr(0, at);
  if (at != std::string::npos) entry.package = text.substr(at + 1, text.find(':', at) - at - 1);
}

/// Takes Hydra 1.0's `optional: true` out of a group's entry, and says whether the group is optional.
bool take_optional_key(Value& item, const VersionBase& version_base) {
  const Map::Entry* key = item.is_map() && item.map().size() == 2 ? item.map().entry("optional") : nullptr;
  if (key == nullptr) return false;
  if (!version_base.is_1_1()) {
    fail_at_key(key->key.origin(), "defaults", "expected 'optional GROUP: OPTION', found 'optional' as a second key",
                {version_base_advice});
  }
  const bool is_optional = python::truthy(key->value);
  item.edit_map().erase("optional");
  return is_optional;
}

DefaultsEntry parse_entry(Value item, const VersionBase& version_base) {
  DefaultsEntry entry{.is_group = item.is_map(), .origin = item.origin()};
  entry.optional = take_optional_key(item, version_base);
  if (item.is_string()) {
    set_name(entry, item.string());
    if (entry.is_self() && entry.package) fail(item.origin(), "_self_ cannot have a package");
    return entry;
  }
  if (!item.is_map() || item.map().size() != 1 || !item.map().begin()->key.is_string()) {
    const bool is_long = item.is_map() && item.map().size() > 1;
    fail_at_key(
        item.origin(), "defaults",
        "expected 'CONFIG' or 'GROUP: OPTION', found " + (is_long ? "a map with several keys" : found(item)),
        {is_long ? "start each entry with its own '- ', and write 'optional GROUP: OPTION' for an optional one" : ""});
  }

  const auto& [key, choice] = *item.map().begin();
  set_name(entry, key.string());
  std::vector<std::string> words = text::split(entry.path, ' ');
  entry.path = words.back();
  words.pop_back();
  for (const std::string& word : words) {
    if (word != "optional" && word != "override") {
      entry.ignored_words = text::join(std::span(&word, words.data() + words.size()), " ");
      break;
    }
    (word == "optional" ? entry.optional : entry.overrides) = true;
  }
  if (entry.path.empty() || entry.path == "/") fail_at_key(key.origin(), "defaults", "the group has no name");
  check_choice(entry.path, choice);
  entry.choice = choice;
  return entry;
}

}  // namespace

void DefaultsEntry::place_below(std::string group_of_parent, std::string package_of_parent) {
  parent_group = std::move(group_of_parent);
  parent_package = std::move(package_of_parent);
  if (package == "_here_") package = "";
  if (package && package->find("_group_") != std::string::npos) {
    package = fmt::format("{}.{}", global, text::replace_all(*package, "_group_", as_package(group())));
  }
}

std::string DefaultsEntry::group() const {
  return path.starts_with('/') ? own_group(*this) : joined(parent_group, '/', own_group(*this));
}

std::string DefaultsEntry::config_path() const { return joined(group(), '/', own_name(*this)); }

std::string DefaultsEntry::final_package(const std::optional<std::string>& header) const {
  // The entry's own package is relative to its parent's, and a header's is absolute.
  std::string own = as_package(own_group(*this));
  if (package) {
    own = *package;
  } else if (header && !(version_base.is_1_1() && header == "_group_")) {
    own = joined(std::string(global), '.', *header);
    if (version_base.is_1_1()) own = text::replace_all(own, "_group_", as_package(group()));
  }
  if (version_base.is_1_1() && (!is_group || choice.is_string()))
    own = text::replace_all(own, "_name_", own_name(*this));
  std::string full = joined(parent_package, '.', own);
  const std::size_t last = full.rfind(global);
  return last == std::string::npos ? full : full.substr(std::min(last + global.size() + 1, full.size()));
}

std::string DefaultsEntry::override_key() const {
  const std::string destination = final_package(std::nullopt);
  if (destination == as_package(group())) return group();
  return fmt::format("{}@{}", group(), destination.empty() ? global : destination);
}

std::vector<DefaultsEntry> parse_defaults_list(const Value& list, const VersionBase& version_base) {
  if (!list.is_list()) {
    fail_at_key(list.origin(), "defaults", "expected a list, found " + found(list), {"start each entry with '- '"});
  }
  std::vector<DefaultsEntry> entries;
  entries.reserve(list.list().size());
  for (const Value& item : list.list()) entries.push_back(parse_entry(item, version_base));
  return entries;
}

void check_choice(const std::string& group, const Value& choice) {
  if (choice.is_null()) return;
  for (const Value& option : choice.is_list() ? choice.list() : List{choice}) {
    if (option.is_string()) continue;
    fail(option.origin(), fmt::format("expected the name of an option of '{}', found {}", group, found(option)),
         {option.is_number() || option.is_bool() ? "put such a name in quotes" : ""});
  }
}

}  // namespace ladon
