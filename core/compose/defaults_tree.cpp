#include "core/compose/defaults_tree.h"

#include <algorithm>
#include <map>

#include <boost/range/adaptor/reversed.hpp>
#include <fmt/format.h>

#include "core/compose/group_choices.h"
#include "core/compose/missing_config.h"
#include "core/config/fail.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon {
namespace {

bool is_interpolated(const DefaultsEntry& entry) {
  return entry.is_group ? entry.choice.is_interpolation() : entry.path.find("${") != std::string::npos;
}

/// Whether a choice starts as `${defaults.0.db}` does. Since 1.2, Hydra refuses that form, but only with one digit.
bool starts_with_position(std::string_view choice) {
  constexpr std::string_view start = "${defaults.";
  return choice.starts_with(start) && choice.size() > start.size() + 1 && text::is_digit(choice[start.size()]) &&
         choice[start.size() + 1] == '.';
}

/// Lists expand from their last entry to their first, and a list's own overrides are noted before any of it expands.
/// That is how a later entry, and an outer list, overrides what comes before it.
class Expander {
 public:
  Expander(Repository& repository, GroupChoices& choices, const detail::Scope& scope, Unchosen unchosen)
      : repository_(repository), choices_(choices), scope_(scope), unchosen_(unchosen) {}

  DefaultsNode expand_root(const std::string& name) {
    static const ConfigFile no_config{Map()};
    DefaultsNode primary{{.path = name, .version_base = version_base()},
                         name.empty() ? &no_config : repository_.find(name)};
    if (primary.file == nullptr) refuse_missing_config(primary.entry, repository_);
    expand_list(primary, choices_.appended(), false);

    DefaultsNode root;
    root.children.push_back(expand({.path = "hydra/config"}, false));
    root.children.push_back(std::move(primary));
    return root;
  }

 private:
  const VersionBase& version_base() const { return repository_.version_base(); }

  /// `deferred` says that an interpolation chose this entry or one above it.
  DefaultsNode expand(DefaultsEntry given, bool deferred) {
    DefaultsNode node{std::move(given)};
    const DefaultsEntry& entry = node.entry;
    if (entry.is_group) {
      if (choices_.removes(entry)) return node;
      choices_.record(entry);
      if (entry.choice.is_null()) return node;
    }
    if (entry.config_path().ends_with("???")) {
      if (unchosen_ == Unchosen::refuse) refuse_unchosen(entry);
      return node;
    }
    node.file = repository_.find(entry.config_path());
    if (node.file != nullptr) expand_list(node, {}, deferred);
    if (node.file == nullptr && !entry.optional) refuse_missing_config(entry, repository_);
    return node;
  }

  void expand_list(DefaultsNode& node, const std::vector<DefaultsEntry>& appended, bool deferred) {
    node.package = node.entry.final_package(node.file->package);
    limits::check_steps(node.package, node.entry.origin.source ? node.entry.origin : node.file->content.origin());
    check_limits(node.entry);
    including_.push_back(&node.entry);
    std::vector<DefaultsEntry> entries = complete_list(node, appended);
    note_overrides(entries, deferred);

    std::vector<std::size_t> waiting;
    for (DefaultsEntry& entry : boost::adaptors::reverse(entries)) {
      if (entry.overrides && !entry.is_self()) continue;
      if (entry.is_group && !entry.is_self()) choices_.apply(entry);
      if (entry.choice.is_list()) {
        for (const Value& option : boost::adaptors::reverse(entry.choice.list()))
          node.children.push_back(expand(as_config(entry, option), deferred));
      } else if (entry.is_self() || is_interpolated(entry)) {
        if (!entry.is_self()) waiting.push_back(node.children.size());
        node.children.push_back({entry});
      } else {
        node.children.push_back(expand(entry, deferred));
      }
    }
    // Interpolations wait for the rest of the list, and see the choices that have been made by then.
    const Map known = waiting.empty() ? Map() : choices_.recorded();
    const List listed = waiting.empty() ? List() : as_values(entries);
    for (const std::size_t index : waiting)
      node.children[index] = expand(resolved(node.children[index].entry, known, listed), true);

    std::ranges::reverse(node.children);
    including_.pop_back();
  }

  /// The config's list with an implicit `_self_` and the appended groups, each entry placed below `node`.
  std::vector<DefaultsEntry> complete_list(const DefaultsNode& node, const std::vector<DefaultsEntry>& appended) {
    std::vector<DefaultsEntry> entries = node.file->defaults;
    const auto self = std::ranges::find_if(entries, &DefaultsEntry::is_self);
    if (self != entries.end()) {
      const auto again =
          std::find_if(self + 1, entries.end(), [](const DefaultsEntry& entry) { return entry.is_self(); });
      if (again != entries.end()) fail(again->origin, "_self_ is in this defaults list twice");
    } else if (!std::ranges::all_of(entries, &DefaultsEntry::overrides) || (entries.empty() && !appended.empty())) {
      entries.push_back({.path = "_self_"});
    } else if (!appended.empty()) {
      repository_.warn(
          {"as in Hydra, this file's own keys are left out when its defaults list has only overrides and a group is "
           "added",
           entries[0].origin,
           "",
           {"to keep them, start the list with '- _self_'"}});
    }
    entries.insert(entries.end(), appended.begin(), appended.end());
    for (DefaultsEntry& entry : entries) {
      entry.place_below(node.entry.group(), node.package);
      entry.version_base = version_base();
      if (entry.package) repository_.warn_of_old_keywords(*entry.package, entry.origin);
      if (text::trim(entry.ignored_words).empty()) continue;
      repository_.warn(
          {fmt::format("as in Hydra, '{}' is ignored; the keywords are 'optional' and 'override'", entry.ignored_words),
           entry.origin});
    }
    return entries;
  }

  void note_overrides(std::vector<DefaultsEntry>& entries, bool deferred) {
    const DefaultsEntry* last_override = nullptr;
    for (DefaultsEntry& entry : entries) {
      // Under 1.1, an entry for one of Hydra's own groups overrides without the keyword, and may stand anywhere.
      const bool is_implied =
          version_base().is_1_1() && entry.is_group && !entry.overrides && entry.path.starts_with("hydra/");
      if (is_implied) entry.overrides = true;
      if (entry.is_self() || (entry.appended && !is_implied)) continue;
      if (!entry.overrides && last_override != nullptr) {
        fail(entry.origin,
             fmt::format("'{}' comes after the override of '{}'", entry.path, last_override->override_key()),
             {"overrides must be at the end of a defaults list"});
      }
      if (!entry.overrides) continue;
      if (deferred) {
        fail(entry.origin, fmt::format("cannot override '{}' from a config that was chosen by an interpolation",
                                       entry.override_key()));
      }
      if (!is_implied) last_override = &entry;
      choices_.request(entry);
    }
  }

  /// One of several options of a group. It is no choice of that group, but a config in its own right.
  static DefaultsEntry as_config(DefaultsEntry group, const Value& option) {
    if (option.is_interpolation()) fail(option.origin(), "an interpolation cannot be one of several options");
    group.is_group = false;
    group.path += "/" + option.string();
    group.choice = nullptr;
    group.origin = option.origin();
    return group;
  }

  /// The list as `${defaults.0.db}` sees it: with the choices that hold, and without an implicit `_self_`.
  static List as_values(const std::vector<DefaultsEntry>& entries) {
    List values;
    for (const DefaultsEntry& entry : entries) {
      if (entry.is_self() && !entry.origin.source) continue;
      if (entry.is_group) {
        values.emplace_back(Map{{entry.override_key(), entry.choice}});
      } else {
        values.emplace_back(entry.config_path());
      }
    }
    return values;
  }

  DefaultsEntry resolved(DefaultsEntry entry, Map known, const List& listed) const {
    const Origin origin = entry.is_group ? entry.choice.origin() : entry.origin;
    if (!version_base().is_1_1() && entry.is_group && starts_with_position(entry.choice.string())) {
      fail(origin, "an interpolation in a defaults list names a group, and not a position in the list",
           {"write ${GROUP} for ${defaults.N.GROUP}", version_base_advice});
    }
    constexpr const char* own_key = "<defaults>";
    const std::vector<std::string> groups = key_names(known);
    known.set("defaults", listed);
    known.set(own_key, entry.is_group ? entry.choice : entry.path).set_origin(origin);
    Value name;
    try {
      name = detail::Place::config(detail::Place::root(std::move(known), scope_))[own_key].value();
    } catch (const ConfigError& error) {
      fail(origin, error.diagnostic().message,
           {"an interpolation in a defaults list sees only the choices of other groups" +
            (groups.empty() ? "" : ": " + text::join(groups, ", "))});
    }
    if (!name.is_string())
      fail(origin, fmt::format("expected the name of a config for '{}', found {}", entry.path, found(name)));
    name.set_origin(origin);
    if (entry.is_group) {
      entry.choice = std::move(name);
    } else {
      entry.path = name.string();
    }
    return entry;
  }

  void check_limits(const DefaultsEntry& entry) {
    if (++included_ > limits::included_configs) {
      fail(entry.origin, fmt::format("the defaults lists include more than {} configs, which is ladon's limit",
                                     limits::included_configs));
    }
    // A config may include itself in another package, where an override ends it, so only the depth proves a cycle.
    if (including_.size() < limits::include_depth) return;
    std::vector<std::string> chain;
    for (const DefaultsEntry* link : including_) {
      chain.push_back(link->config_path());
      const auto first = std::ranges::find(chain, chain.back());
      if (first + 1 != chain.end())
        fail(link->origin, "the defaults lists form a cycle: " + text::join({first, chain.end()}, " -> "));
    }
    limits::refuse_depth(limits::include_depth, "defaults lists", entry.origin);
  }

  [[noreturn]] void refuse_unchosen(const DefaultsEntry& entry) const {
    fail(entry.origin, fmt::format("the group '{}' needs a choice", entry.group()),
         {fmt::format("make it with {}=OPTION", entry.override_key()),
          suggest("", repository_.options(entry.group()), "options")});
  }

  Repository& repository_;
  GroupChoices& choices_;
  const detail::Scope& scope_;
  Unchosen unchosen_;
  std::vector<const DefaultsEntry*> including_;
  int included_ = 0;
};

void collect(const DefaultsNode& node, const DefaultsNode* parent, std::vector<MergeStep>& steps) {
  if (node.children.empty() && node.file != nullptr) steps.push_back({&node, parent, false});
  for (const DefaultsNode& child : node.children) {
    if (child.entry.is_self()) {
      steps.push_back({&node, parent, true});
    } else {
      collect(child, &node, steps);
    }
  }
}

void check_no_repeats(const DefaultsTree& tree) {
  std::map<std::string, Origin> seen;
  for (const MergeStep& step : tree.steps()) {
    const DefaultsEntry& entry = step.node->entry;
    if (step.is_self || !entry.is_group) continue;
    const auto [first, is_new] = seen.try_emplace(entry.override_key(), entry.origin);
    if (is_new) continue;
    const bool overrides_in_1_1 = entry.path.starts_with("hydra/") && !entry.appended && !entry.version_base.is_1_1();
    fail(entry.origin, fmt::format("the group '{}' is in the defaults lists twice", first->first),
         {"it is also at " + first->second.str(), entry.appended ? "to change that choice, leave out the '+'" : "",
          overrides_in_1_1 ? version_base_advice : ""});
  }
}

}  // namespace

std::vector<MergeStep> DefaultsTree::steps() const {
  std::vector<MergeStep> steps;
  collect(root, nullptr, steps);
  return steps;
}

bool names_group(Repository& repository, const Override& override) {
  const bool sets_map = override.value() != nullptr && override.value()->is_map();
  return !sets_map && repository.is_group(override.key);
}

DefaultsTree expand_defaults(Repository& repository, const std::string& name, const std::vector<Override>& overrides,
                             const detail::Scope& scope, Unchosen unchosen) {
  DefaultsTree tree;
  GroupChoices choices;
  for (const Override& override : overrides) {
    if (override.sweep() == nullptr && names_group(repository, override)) choices.request(override);
  }
  tree.root = Expander(repository, choices, scope, unchosen).expand_root(name);
  check_no_repeats(tree);
  choices.check_all_used();
  tree.choices = choices.recorded();
  return tree;
}

}  // namespace ladon
