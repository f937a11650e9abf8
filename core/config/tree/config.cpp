#include <fmt/format.h>

#include <ladon/config.h>
#include <ladon/type.h>

#include "core/config/fail.h"
#include "core/config/interpolation/evaluator.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/edit.h"
#include "core/config/tree/place.h"

namespace ladon {
namespace {

using detail::Place;
using detail::PlacePtr;
using detail::Scope;
using interpolation::Evaluator;

/// Null if there is none.
PlacePtr written_child(const PlacePtr& parent, const std::string& step) {
  const Value& node = parent->value;
  if (const Map::Entry* entry = node.is_map() ? find_entry(node.map(), step) : nullptr)
    return child_of(parent, entry->key, entry->value);
  const std::optional<std::size_t> index = node.is_list() ? find_index(node.list(), step) : std::nullopt;
  return index ? child_of(parent, *index, node.list()[*index]) : nullptr;
}

/// Only a key that leads through an interpolation needs an evaluator.
interpolation::Selection select(const PlacePtr& from, std::string_view key) {
  const Path path = split_path(key);
  PlacePtr place = from;
  for (const std::string& step : path) {
    if (place->value.is_interpolation()) {
      Evaluator evaluator;
      return evaluator.select(evaluator.enter(from), path);
    }
    PlacePtr child = written_child(place, step);
    if (!child) return {nullptr, place, step};
    place = std::move(child);
  }
  return {place};
}

/// The place at the same path as `place`, in a copy of its tree that `change` has been applied to.
template <class Change>
PlacePtr changed(const PlacePtr& place, Change change) {
  Value root = root_of(place)->value;
  Scope scope = *place->scope;
  change(root, scope);
  const interpolation::Selection selection =
      Evaluator().select(Place::root(std::move(root), std::move(scope)), place->path());
  if (!selection.place) throw ConfigError(selection.explain());
  return selection.place;
}

/// Calls `read` with `place`. When it meets a `???` for which the scope can ask a value, it starts over in a tree that
/// has that value.
template <class Read>
PlacePtr asking(const PlacePtr& place, const Read& read) {
  try {
    return read(place);
  } catch (const interpolation::MissingValue& missing) {
    if (!place->scope->ask || missing.place->scope != place->scope) throw;
    const Path path = missing.place->path();
    const Value* written = find_written(root_of(place)->value, path);
    if (written == nullptr || !written->is_missing()) throw;
    const Value answer = place->scope->ask(missing.place->full_key());
    if (answer.is_missing()) throw;
    return asking(changed(place, [&](Value& root, const Scope&) { edit(root, path) = answer; }), read);
  }
}

PlacePtr follow_place(const PlacePtr& place) {
  Evaluator evaluator;
  PlacePtr target = evaluator.follow(evaluator.enter(place));
  if (!target->value.is_missing()) return target;
  throw interpolation::MissingValue({"this has no value yet (???)", place->value.origin(), place->full_key()}, place);
}

PlacePtr place_at(const PlacePtr& from, std::string_view key) {
  const interpolation::Selection selection = select(from, key);
  if (selection.place) return selection.place;
  if (selection.last->value.is_missing()) follow_place(selection.last);
  Diagnostic why = selection.explain();
  if (selection.last->parent) why.origin = {selection.last->value.origin().source, selection.last->value.origin().line};
  throw ConfigError(std::move(why));
}

/// The path from the root to `key` below `config`, which is about to be edited.
Path path_to_edit(const Config& config, std::string_view key) {
  const PlacePtr& place = Place::of(config);
  if (place->scope->read_only) {
    fail_at_key(config.origin(), key.empty() ? config.key() : child_key(config.key(), key, false),
                "the config is read-only");
  }
  Path path = place->path();
  for (std::string& step : split_path(key)) path.push_back(std::move(step));
  return path;
}

NewKeys new_keys(const Scope& scope) { return scope.is_struct ? NewKeys::refused : NewKeys::allowed; }

}  // namespace

Config::Config() : Config(Map()) {}

Config::Config(Value root, Resolvers resolvers) : place_(Place::root(std::move(root), {std::move(resolvers)})) {}

Config Config::at(std::string_view key) const {
  return Config(asking(place_, [key](const PlacePtr& from) { return place_at(from, key); }));
}

std::optional<Config> Config::find(std::string_view key) const {
  PlacePtr place = select(place_, key).place;
  return place ? std::optional(Config(std::move(place))) : std::nullopt;
}

std::vector<Config::Item> Config::items() const {
  const PlacePtr map = follow().place_;
  if (!map->value.is_map()) throw error("expected a map, found " + found(map->value));
  std::vector<Item> items;
  items.reserve(map->value.map().size());
  for (const auto& [key, slot] : map->value.map())
    items.push_back({python::str(key), Config(child_of(map, key, slot))});
  return items;
}

std::vector<Config> Config::elements() const {
  const PlacePtr list = follow().place_;
  if (!list->value.is_list()) throw error("expected a list, found " + found(list->value));
  std::vector<Config> elements;
  elements.reserve(list->value.list().size());
  for (const Value& slot : list->value.list()) elements.push_back(Config(child_of(list, elements.size(), slot)));
  return elements;
}

Config Config::follow() const {
  const bool stands_for_itself = !written().is_interpolation() && !written().is_missing();
  return stands_for_itself ? *this : Config(asking(place_, follow_place));
}

const Value& Config::written() const { return place_->value; }

Value Config::resolved() const {
  Evaluator evaluator;
  return evaluator.resolve(evaluator.enter(follow().place_));
}

std::string Config::key() const { return place_->full_key(); }

ConfigError Config::error(std::string message, std::vector<std::string> notes) const {
  const Config target = follow();
  if (target.key() != key()) notes.push_back(fmt::format("used as {} ({})", key(), origin().str()));
  return ConfigError(Diagnostic{std::move(message), target.origin(), target.key(), std::move(notes)});
}

void Config::set(std::string_view key, const Value& value) & {
  const Path path = path_to_edit(*this, key);
  place_ = changed(place_, [&](Value& root, const Scope& scope) { update(root, path, value, scope, new_keys(scope)); });
}

void Config::erase(std::string_view key) & {
  Path path = path_to_edit(*this, key);
  const Config doomed = at(key);
  const Value* owner = path.empty() ? nullptr : find_written(root_of(place_)->value, {path.begin(), path.end() - 1});
  if (key.empty() || owner == nullptr || !owner->is_container()) {
    fail_at_key(doomed.origin(), doomed.key(), "only a key that is written below this node can be erased");
  }
  if (owner->is_map() && (place_->scope->is_struct || (owner->type() && owner->type()->kind == Type::Kind::record))) {
    fail_at_key(doomed.origin(), doomed.key(), "a key cannot be erased in struct mode or from a schema");
  }
  path.pop_back();
  place_ = changed(place_, [&](Value& root, const Scope&) { erase_child(edit(root, path), doomed.place_->key); });
}

void Config::merge(const Config& other) & {
  const Path path = path_to_edit(*this, "");
  place_ = changed(place_,
                   [&](Value& root, const Scope& scope) { update(root, path, other.value(), scope, new_keys(scope)); });
}

void Config::set_struct(bool on) & {
  place_ = changed(place_, [on](Value&, Scope& scope) { scope.is_struct = on; });
}

void Config::set_read_only(bool on) & {
  place_ = changed(place_, [on](Value&, Scope& scope) { scope.read_only = on; });
}

}  // namespace ladon
