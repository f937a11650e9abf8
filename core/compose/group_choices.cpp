#include "core/compose/group_choices.h"

#include <fmt/format.h>

#include "core/compose/advice.h"
#include "core/config/fail.h"
#include "core/text/text.h"

namespace ladon {

void GroupChoices::request(const Override& override) {
  using Action = Override::Action;
  const Value* choice = override.value();
  if (choice == nullptr)
    fail(override.origin, fmt::format("'{}' is a config group, which extend_list does not apply to", override.key));
  if (override.action == Action::force_add) {
    fail(override.origin, fmt::format("'{}' is a config group, which '++' does not apply to", override.key),
         {"write it without '++' to change the group's option, or with one '+' to add the group"});
  }
  check_choice(override.key, *choice);
  if (override.action == Action::remove) {
    if (choice->is_list()) fail(choice->origin(), "expected one option to remove, found a list");
    removals_[override.target()] = {*choice, override.origin};
  } else if (choice->is_null()) {
    fail(choice->origin(), fmt::format("expected an option of '{}', found null", override.key),
         {fmt::format("to leave the group out, write '~{}'", override.target())});
  } else if (override.action == Action::add) {
    appended_.push_back({.is_group = true,
                         .path = override.key,
                         .choice = *choice,
                         .package = override.package,
                         .appended = true,
                         .origin = override.origin});
  } else {
    changes_[override.target()] = {*choice, override.origin};
  }
}

void GroupChoices::request(const DefaultsEntry& entry) {
  const bool has_package_of_file = !entry.package && !entry.parent_package.empty();
  changes_.try_emplace(entry.override_key(), Request{entry.choice, entry.origin, has_package_of_file});
}

void GroupChoices::apply(DefaultsEntry& entry) {
  const auto change = changes_.find(entry.override_key());
  if (change == changes_.end()) return;
  entry.choice = change->second.choice;
  change->second.used = true;
}

bool GroupChoices::removes(const DefaultsEntry& entry) {
  const auto removal = removals_.find(entry.override_key());
  if (removal == removals_.end()) return false;
  Request& request = removal->second;
  if (!request.choice.is_null() && request.choice != entry.choice) return false;
  return request.used = true;
}

void GroupChoices::record(const DefaultsEntry& entry) {
  const std::string key = entry.override_key();
  const Value* earlier = recorded_.find(key);
  if (earlier == nullptr) {
    recorded_.set(key, entry.choice);
    return;
  }
  if (*earlier == entry.choice) return;
  // Lists expand from their end, so the choice that was recorded first was written last.
  const bool on_command_line = earlier->origin().source && earlier->origin().source->kind == Source::Kind::command_line;
  const bool overrides_in_1_1 = key.starts_with("hydra/") && !on_command_line && !entry.version_base.is_1_1();
  fail(earlier->origin(), fmt::format("the group '{}' is chosen twice", key),
       {"it is also chosen at " + entry.origin.str(),
        on_command_line ? "to change that choice, leave out the '+'"
                        : "to change that choice, start this entry with 'override'",
        overrides_in_1_1 ? version_base_advice : ""});
}

void GroupChoices::check_all_used() const {
  for (const auto& [key, request] : changes_) {
    if (!request.used) refuse_unmatched(key, request, "override");
  }
  for (const auto& [key, request] : removals_) {
    if (!request.used) refuse_unmatched(key, request, "remove");
  }
}

void GroupChoices::refuse_unmatched(const std::string& key, const Request& request, std::string_view verb) const {
  if (const Value* choice = recorded_.find(key); choice != nullptr && verb == "remove") {
    fail(request.origin, fmt::format("cannot remove this option of '{}': its choice is {}", key, found(*choice)));
  }
  const auto group_of = [](const std::string& name) { return name.substr(0, name.find('@')); };
  std::vector<std::string> same_group;
  for (const std::string& known : key_names(recorded_)) {
    if (known != key && group_of(known) == group_of(key)) same_group.push_back(known);
  }
  std::vector<std::string> notes = {same_group.empty()
                                        ? did_you_mean(key, key_names(recorded_))
                                        : fmt::format("did you mean '{}'?", text::join(same_group, "' or '"))};
  if (request.has_package_of_file && recorded_.contains(group_of(key))) notes = {global_package_advice};
  if (recorded_.contains(key)) notes = {"an override reaches only the entries that come before it"};
  if (verb == "override" && request.origin.source->kind == Source::Kind::command_line) {
    // The override is not repeated here, since it may be one value of a sweep.
    notes.emplace_back("to add the group, start the override with '+'");
  }
  fail(request.origin, fmt::format("cannot {} '{}': no defaults list has it", verb, key), std::move(notes));
}

}  // namespace ladon
