#include "core/compose/apply_override.h"

#include <fmt/format.h>

#include <ladon/type.h>

#include "core/compose/advice.h"
#include "core/config/fail.h"
#include "core/config/interpolation/evaluator.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/edit.h"
#include "core/config/typed/arguments.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using detail::Place;
using detail::PlacePtr;
using interpolation::Evaluator;
using interpolation::Selection;

/// What is at the override's key, with interpolations followed. Hydra counts null and `???` as nothing.
struct Present {
  Present(const Value& root, const Override& override, const detail::Scope& scope, Keys keys) {
    Evaluator evaluator;
    selection = evaluator.select(Place::root(root, scope), split_path(override.key), keys);
    if (selection.place) value = evaluator.follow(selection.place)->value;
  }
  bool is_set() const { return !value.is_null() && !value.is_missing(); }

  Selection selection;
  Value value;
};

[[noreturn]] void refuse_absent(const Override& override, const Selection& selection, std::string_view verb) {
  Diagnostic why = selection.explain();
  fail(override.origin, fmt::format("cannot {} '{}': {}", verb, override.key, why.message), std::move(why.notes));
}

bool is_declared(const PlacePtr& place) {
  const auto& type = place->parent->value.type();
  return (type && type->kind == Type::Kind::record) || place->full_key() == "hydra" || place->full_key() == "ladon";
}

/// The jobs of a sweep may differ in whether they have a key, so there only '++' is advice that works for all of them.
bool is_in_sweep(const Value& root) {
  const Value* mode = find_written(root, {"hydra", "mode"});
  return mode != nullptr && *mode == "MULTIRUN";
}

void remove(Value& root, const Override& override, const detail::Scope& scope) {
  const auto refuse = [&](const std::string& why, std::string note = "") {
    fail(override.origin, fmt::format("cannot delete '{}': {}", override.key, why), {std::move(note)});
  };
  if (override.value() == nullptr) refuse("expected a value after it");
  const Present present(root, override, scope, Keys::also_integers);
  const PlacePtr& place = present.selection.place;
  if (!place) refuse_absent(override, present.selection, "delete");
  if (!present.is_set()) refuse("as in Hydra, a key that is null or ??? counts as absent");
  if (!override.value()->is_null() && !python::equal(*override.value(), Place::config(place).resolved())) {
    refuse(fmt::format("its value is {}", text::shorten(python::repr(present.value), 80)),
           "without '=', it is deleted whatever its value");
  }
  if (place->parent->value.is_list()) refuse("it is an element of a list", "override the whole list instead");
  if (is_declared(place)) refuse("a schema declares it");
  const Path path = place->parent->path();
  if (const Value* owner = find_written(root, path); owner == nullptr || !owner->is_map())
    refuse("a resolver computes it");
  erase_child(edit(root, path), place->key);
}

void extend(Value& root, const Override& override, const Extension& extension, const detail::Scope& scope) {
  const Present present(root, override, scope, Keys::also_integers);
  const bool may_add = override.action != Override::Action::change;
  if (!present.selection.place && !may_add) refuse_absent(override, present.selection, "extend");
  if (!present.value.is_list() && (present.is_set() || !may_add)) {
    fail_at_key(override.origin, override.key, "expected a list to extend, found " + found(present.value));
  }
  // Relative references in a list that stands elsewhere would break if they were copied here.
  const bool is_elsewhere = present.is_set() && present.selection.place->value.is_interpolation();
  Value list = is_elsewhere       ? Place::config(present.selection.place).resolved()
               : present.is_set() ? present.value
                                  : List();
  for (const Value& item : extension.items.value.list()) list.edit_list().push_back(item);
  list.set_origin(override.origin);
  list.set_type(nullptr);
  interpolation::check_syntax(extension.items.value);
  update(root, split_path(override.key), list, scope, may_add ? NewKeys::forced : NewKeys::refused, override.origin);
}

void set(Value& root, const Override& override, const detail::Scope& scope) {
  const Value& value = *override.value();
  interpolation::check_syntax(value);
  if (override.action == Override::Action::add) {
    const Present present(root, override, scope, Keys::text_only);
    if (present.is_set() && !value.is_container()) {
      const Origin& origin = present.selection.place->value.origin();
      fail(override.origin, fmt::format("cannot add '{}': the config already has it", override.key),
           {origin.source ? "it is set at " + origin.str() : "",
            is_in_sweep(root) ? "write '++' to add or change it, as each job needs"
                              : "leave out the '+' to change it, or write '++' to add or change it"});
    }
  }
  // A '+' may add to Hydra's own schemas. ladon's would only hide a misspelt setting that way.
  const NewKeys added = override.is_for_ladon() ? NewKeys::allowed : NewKeys::forced;
  update(root, split_path(override.key), value, scope,
         override.action == Override::Action::change ? NewKeys::refused : added, override.origin);
}

void apply(Value& root, const Override& override, const detail::Scope& scope) {
  if (override.action == Override::Action::remove) return remove(root, override, scope);
  if (const auto* extension = std::get_if<Extension>(&override.term)) return extend(root, override, *extension, scope);
  set(root, override, scope);
}

/// `ladon.app: NAME` is short for a map with that `_target_`, which it becomes when it gets an argument.
void spell_out_app(Value& root) {
  const Value* app = find_written(root, {"ladon", "app"});
  if (app != nullptr && app->is_string() && !app->is_interpolation() && !app->is_missing())
    edit(root, {"ladon", "app"}) = nest({"_target_"}, *app);
}

/// The arguments that a target declares for the map which lacks the key at `absent`.
std::vector<Parameter> declared_beside(const Value& root, Path absent, const detail::Scope& scope) {
  if (!scope.plugins) return {};
  absent.pop_back();
  return scope.plugins->parameters(Place::config(Place::root(root, scope)), absent);
}

/// What a target declares for the key at `absent`. A key such as `_shared_` counts wherever a target may stand.
std::optional<Parameter> declaration(const Value& root, const Path& absent, const detail::Scope& scope) {
  const std::vector<Parameter> declared = declared_beside(root, absent, scope);
  for (const Parameter& parameter : declared) {
    if (parameter.answers_to(absent.back())) return parameter;
  }
  if (!is_reserved(absent.back()) || absent.size() < 2) return std::nullopt;
  if (declared.empty() && !declaration(root, {absent.begin(), absent.end() - 1}, scope)) return std::nullopt;
  return Parameter{.names = {absent.back()}};
}

/// Makes room for a declared argument that the config lacks. One that the config has under another name is renamed,
/// and a list or a map starts from its default, so that the override can change a part of it.
void admit(Value& root, const Path& path, const Parameter& parameter, const Origin& origin,
           const detail::Scope& scope) {
  const Path owner(path.begin(), path.end() - 1);
  Value earlier;
  if (parameter.type && parameter.type->is_collection()) earlier = parameter.fallback;
  for (const std::string& name : parameter.names) {
    const Value* map = find_written(root, owner);
    if (map == nullptr || !map->is_map() || !map->map().contains(name)) continue;
    earlier = *map->map().find(name);
    erase_child(edit(root, owner), name);
  }
  const Value* map = find_written(root, owner);
  update(root, path, earlier, scope, map != nullptr && map->type() ? NewKeys::forced : NewKeys::allowed, origin);
}

/// One word for a shell, in double quotes where that is safe, since those are easier to read around single ones.
std::string quote_for_advice(const std::string& word) {
  return word.find_first_of("\"$`\\!") == std::string::npos ? '"' + word + '"' : text::shell_quote(word);
}

std::string advise_adding(const Value& root, const Override& override) {
  constexpr std::size_t longest_repeated = 80;
  // A job's override may be one value of a sweep, so it is not what the user has typed.
  if (is_in_sweep(root)) return "to add it where a job lacks it, start the override with '++'";
  if (override.line().size() > longest_repeated) return "to add it, start the override with '+'";
  return "to add it, write " + text::shell_quote('+' + override.line());
}

/// What the user may have meant by a key that is not there, if no key beside it has a similar name.
std::string guess_key(const Value& root, const std::string& key, const std::vector<std::string>& groups) {
  const std::string deeper = suggest_deeper_keys(root, key.substr(key.rfind('.') + 1));
  return deeper.empty() ? did_you_mean(key, groups) : deeper;
}

ConfigError explain(const UnknownKey& error, const Value& root, const Override& override,
                    const std::vector<Parameter>& declared, const std::vector<std::string>& groups) {
  Diagnostic fault = error.diagnostic();
  const std::size_t last_step = fault.key.rfind('.') + 1;
  if (override.key.starts_with(fault.key)) fault.origin.column += static_cast<int>(last_step);
  if (!declared.empty()) {
    std::vector<std::string> names;
    for (const Parameter& parameter : declared)
      names.insert(names.end(), parameter.names.begin(), parameter.names.end());
    fault.message = "there is no such key, and no such argument";
    fault.notes = {suggest(fault.key.substr(last_step), names, "the arguments here")};
    return ConfigError(std::move(fault));
  }
  if (find_written(root, {"ladon", override.key}) != nullptr) {
    fault.notes[0] = fmt::format("did you mean 'ladon.{}'?", override.key);
  } else if (!fault.notes[0].starts_with("did you mean")) {
    fault.notes.insert(fault.notes.begin(), guess_key(root, override.key, groups));
  }
  if (override.key.starts_with("hydra.launcher.")) {
    fault.notes.emplace_back("if another launcher has it, choose that one first, as in hydra/launcher=local");
  } else if (override.action == Override::Action::change && !override.is_for_ladon()) {
    fault.notes.push_back(advise_adding(root, override));
  }
  return ConfigError(std::move(fault));
}

}  // namespace

void apply_override(Value& root, const Override& override, const detail::Scope& scope,
                    const std::function<std::vector<std::string>()>& groups) {
  if (override.package) {
    fail(override.origin, fmt::format("there is no config group '{}'", override.key),
         {suggest(override.key, groups(), "groups")});
  }
  if (override.key.starts_with("ladon.app.")) spell_out_app(root);
  // Each turn adds a key that the override names, so there are only as many.
  for (std::set<std::string> admitted;;) {
    try {
      return apply(root, override, scope);
    } catch (const UnknownKey& error) {
      const Path path = split_path(error.diagnostic().key);
      const std::optional<Parameter> parameter = declaration(root, path, scope);
      if (!parameter || !admitted.insert(error.diagnostic().key).second)
        throw explain(error, root, override, declared_beside(root, path, scope), groups());
      admit(root, path, *parameter, override.origin, scope);
    }
  }
}

void refuse_sweeps(const std::vector<Override>& overrides) {
  for (const Override& override : overrides) {
    if (override.sweep() == nullptr) continue;
    const auto* choice = std::get_if<Sweep::Choice>(&override.sweep()->values);
    if (choice == nullptr || !choice->bare) fail(override.origin, "this is a sweep, which needs --multirun");
    const std::string values = override.line().substr(override.line().find('=') + 1);
    const std::string key = override.prefix() + override.target();
    fail(override.origin, "a comma makes this a sweep, which needs --multirun",
         {"for a list, write " + text::shell_quote(fmt::format("{}=[{}]", key, values)),
          "for a string, write " +
              quote_for_advice(fmt::format("{}='{}'", key, text::replace_all(values, "'", "\\'")))});
  }
}

}  // namespace ladon
