#include "core/config/interpolation/evaluator.h"

#include <algorithm>

#include <boost/range/adaptor/reversed.hpp>
#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/config/typed/conform.h"
#include "core/text/text.h"

namespace ladon::interpolation {

using detail::Place;

namespace {

constexpr std::string_view advice_start = "give it one, as in ";
constexpr std::string_view advice_end = "=VALUE";

Diagnostic with_advice(Diagnostic diagnostic, const std::string& key) {
  diagnostic.notes.insert(diagnostic.notes.begin(), fmt::format("{}{}{}", advice_start, key, advice_end));
  return diagnostic;
}

bool may_change(const Value& written) { return written.is_container() || written.is_interpolation(); }

}  // namespace

MissingValue::MissingValue(Diagnostic diagnostic, PlacePtr missing)
    : ConfigError(with_advice(std::move(diagnostic), missing->full_key())), place(std::move(missing)) {}

std::optional<std::string> MissingValue::key_in(const Diagnostic& diagnostic) {
  if (diagnostic.notes.empty()) return std::nullopt;
  const std::string& note = diagnostic.notes.front();
  if (!note.starts_with(advice_start) || !note.ends_with(advice_end)) return std::nullopt;
  return note.substr(advice_start.size(), note.size() - advice_start.size() - advice_end.size());
}

Diagnostic Selection::explain() const {
  if (!last) return {"it climbs above the root of the config"};
  const std::string owner = last->parent ? fmt::format("'{}'", last->full_key()) : "the config";
  if (last->value.is_map()) {
    return {.message = fmt::format("{} has no key '{}'", owner, step),
            .notes = {suggest(step, key_names(last->value.map()), "its keys")}};
  }
  if (last->value.is_list()) {
    return {fmt::format("{} is a list of length {}, with no index '{}'", owner, last->value.list().size(), step)};
  }
  return {fmt::format("{} is {}, which has no key '{}'", owner, found(last->value), step)};
}

/// Marks a node as in progress, and finds cycles by that mark.
class Evaluator::Visit {
 public:
  Visit(Evaluator& evaluator, const PlacePtr& place, bool& mark) : evaluator_(evaluator), mark_(mark) {
    if (mark) evaluator.fail_cycle(place);
    evaluator.waiting_.push_back(place);
    mark = true;
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    mark_ = false;
    evaluator_.waiting_.pop_back();
  }

 private:
  Evaluator& evaluator_;
  bool& mark_;
};

PlacePtr Evaluator::enter(const PlacePtr& place) {
  for (PlacePtr step = place; step->parent; step = step->parent) {
    if (step->slot != nullptr) children_.try_emplace({step->parent.get(), step->slot}, step);
  }
  return place;
}

PlacePtr Evaluator::child(const PlacePtr& parent, const Value& key, const Value& slot) {
  PlacePtr& known = children_[{parent.get(), &slot}];
  if (!known) known = child_of(parent, key, slot);
  return known;
}

const Value& Evaluator::value(const PlacePtr& place) const {
  const auto state = mode_ == Mode::in_place ? states_.find(place) : states_.end();
  return state != states_.end() && state->second.resolved ? *state->second.resolved : place->value;
}

PlacePtr Evaluator::follow(const PlacePtr& place) {
  if (place->is_final || !place->value.is_interpolation()) return place;
  State& state = states_[place];
  const bool is_settled = mode_ == Mode::in_place && state.resolved;
  if (state.target && !is_settled) return state.target;

  const Visit visit(*this, place, state.following);
  if (state.target) return follow(state.target);  // What settle() put here may itself be an interpolation.
  const Expression expression = parse(place->value.string(), place->value.origin());
  const bool is_foreign = place->scope->foreign && calls_foreign_resolver(expression, place);
  PlacePtr target = is_foreign ? result(place, place->scope->foreign->resolve(place)) : evaluate(expression, place);
  if (const auto& type = place->value.type(); type && !target->value.is_container()) {
    Value converted = value(target);
    converted.set_origin(place->value.origin());
    target = result(place, conform(std::move(converted), type, place->full_key()));
  }
  return state.target = std::move(target);
}

Value Evaluator::resolve(const PlacePtr& place) {
  const bool is_interpolation = !place->is_final && place->value.is_interpolation();
  if (!is_interpolation && (place->is_final || !place->value.is_container())) return place->value;
  State& state = states_[place];
  if (state.resolved) return *state.resolved;

  const limits::Level level(depth_, limits::interpolation_depth, "interpolations", place->value.origin());
  if (!is_interpolation) {
    const Visit visit(*this, place, state.resolving);
    return *(state.resolved = resolve_container(place));
  }
  const PlacePtr target = follow(place);
  const Visit visit(*this, place, state.resolving);
  Value resolved = resolve(target);
  if (resolved.is_container() || (resolved.is_string() && resolved.string().size() > place->value.string().size())) {
    budget_.charge(resolved, static_cast<int>(place->path().size()), place->value.origin());
  }
  return settle(place, std::move(resolved));
}

Value Evaluator::settle(const PlacePtr& place, Value resolved) {
  State& state = states_[place];
  if (mode_ == Mode::in_place) {
    if (resolved.is_interpolation()) parse(resolved.string(), place->value.origin());
    state.target = std::make_shared<Place>(Place{place->scope, place->parent, place->key, resolved});
  }
  return *(state.resolved = std::move(resolved));
}

Value Evaluator::resolve_child(const PlacePtr& parent, const Value& key, const Value& slot) {
  const PlacePtr place = child(parent, key, slot);
  try {
    return resolve(place);
  } catch (const MissingValue&) {
    Value missing = "???";
    missing.set_origin(slot.origin());
    return settle(place, std::move(missing));
  }
}

Value Evaluator::resolve_container(const PlacePtr& place) {
  Value resolved = place->value;
  if (resolved.is_list()) {
    const List& written = place->value.list();
    List& list = resolved.edit_list();
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (may_change(written[i])) list[i] = resolve_child(place, i, written[i]);
    }
  } else {
    Map& map = resolved.edit_map();
    for (const auto& [key, slot] : place->value.map()) {
      if (may_change(slot)) *map.find(key) = resolve_child(place, key, slot);
    }
  }
  return resolved;
}

Selection Evaluator::select(const PlacePtr& start, const Path& path, Keys keys) {
  PlacePtr place = start;
  for (const std::string& step : path) {
    place = follow(place);
    const Value& node = place->value;
    if (const Map::Entry* entry = node.is_map() ? find_entry(node.map(), step, keys) : nullptr) {
      place = child(place, entry->key, entry->value);
    } else if (const auto index = node.is_list() ? find_index(node.list(), step) : std::nullopt) {
      place = child(place, *index, node.list()[*index]);
    } else {
      return {nullptr, place, step};
    }
  }
  return {place};
}

Selection Evaluator::select_from(const PlacePtr& at, std::string_view key, Keys keys) {
  PlacePtr start = key.starts_with('.') ? at : root_of(at);
  for (; start && key.starts_with('.'); key.remove_prefix(1)) start = start->parent;
  return start ? select(start, split_path(key), keys) : Selection{};
}

PlacePtr Evaluator::reference(const PlacePtr& at, const std::string& key) {
  const Selection selection = select_from(at, key);
  const PlacePtr& reached = selection.place ? selection.place : selection.last;
  if (reached && !reached->is_final && value(reached).is_missing()) {
    throw MissingValue(
        diagnose(at, fmt::format("it needs '{}', which has no value yet (???)", reached->full_key()), {}), reached);
  }
  if (!selection.place) {
    Diagnostic why = selection.explain();
    if (at->scope->settings && (key.starts_with("hydra.") || key.starts_with("ladon."))) {
      why.notes = {
          fmt::format("a job reads it as ${{{}:{}}}", key.substr(0, key.find('.')), key.substr(key.find('.') + 1))};
    }
    fail(at, fmt::format("cannot resolve ${{{}}}: {}", key, why.message), std::move(why.notes));
  }
  PlacePtr target = follow(selection.place);
  for (PlacePtr above = at->parent; above; above = above->parent) {
    if (above == target) fail(at, fmt::format("${{{}}} refers to a node that contains this one", key));
  }
  return target;
}

PlacePtr Evaluator::evaluate(const Expression& expression, const PlacePtr& at) {
  const limits::Level level(depth_, limits::interpolation_depth, "interpolations", at->value.origin());
  switch (expression.kind) {
    case Expression::Kind::constant: return result(at, expression.value);
    case Expression::Kind::text: return result(at, join(expression, at));
    case Expression::Kind::reference: return reference(at, join(expression, at));
    case Expression::Kind::call: return call(expression, at);
    case Expression::Kind::list:
    case Expression::Kind::map: break;
  }
  List values;
  for (const Expression& part : expression.parts) values.push_back(resolve(evaluate(part, at)));
  if (expression.kind == Expression::Kind::list) return result(at, std::move(values));
  Map map;
  for (std::size_t i = 0; i < values.size(); i += 2) {
    if (values[i].is_null()) fail(at, "null cannot be a key");
    map.set(std::move(values[i]), std::move(values[i + 1]));
  }
  return result(at, std::move(map));
}

std::string Evaluator::join(const Expression& expression, const PlacePtr& at) {
  std::string joined;
  for (const Expression& part : expression.parts) {
    if (part.kind == Expression::Kind::constant) {
      joined += part.value.string();
      continue;
    }
    const PlacePtr piece = evaluate(part, at);
    const Value& content = value(piece);
    if (expression.kind == Expression::Kind::reference && !content.is_string()) {
      fail(at, "expected a string as part of a key, found " + found(content));
    }
    const std::string spelled = python::str(content);
    budget_.charge(spelled.size(), at->value.origin());
    joined += spelled;
  }
  return joined;
}

bool Evaluator::calls_foreign_resolver(const Expression& expression, const PlacePtr& at) {
  if (std::ranges::any_of(expression.parts, [&](const Expression& part) { return calls_foreign_resolver(part, at); }))
    return true;
  return expression.kind == Expression::Kind::call && at->scope->foreign->has(join(expression.parts[0], at));
}

PlacePtr Evaluator::call(const Expression& expression, const PlacePtr& at) {
  const std::string name = join(expression.parts[0], at);
  std::vector<PlacePtr> arguments;
  for (const Expression& part : std::span(expression.parts).subspan(1)) arguments.push_back(evaluate(part, at));

  const Resolvers& own = at->scope->resolvers;
  const auto& builtin = builtin_resolvers();
  const auto& plugins = at->scope->plugins;
  const Resolver* resolver = own.contains(name) ? &own.at(name) : nullptr;
  const bool is_old_env = name == "env" && at->scope->has_old_env;
  if (const auto known = builtin.find(is_old_env ? "oc.env" : name); resolver == nullptr && known != builtin.end())
    return known->second(*this, at, arguments);
  try {
    if (resolver == nullptr && plugins) resolver = plugins->resolver(name);
  } catch (const ConfigError& error) {
    fail(at, error.diagnostic().message, error.diagnostic().notes);
  }
  if (resolver == nullptr) {
    std::vector<std::string> names = plugins ? plugins->resolver_names() : std::vector<std::string>();
    for (const auto& [known, function] : own) names.push_back(known);
    for (const auto& [known, function] : builtin) names.push_back(known);
    const std::string advice =
        name == "env" ? "write ${oc.env:NAME}, or add --version-base 1.1 if the tree is written for Hydra 1.1 or 1.0"
                      : suggest(name, names, "resolvers");
    throw UnknownResolver(diagnose(at, fmt::format("there is no resolver '{}'", name), {advice}));
  }

  List values;
  for (const PlacePtr& argument : arguments) values.push_back(resolve(argument));
  Value computed;
  try {
    computed = (*resolver)(values);
  } catch (const std::bad_variant_access&) {
    fail(at,
         fmt::format("the resolver '{}' cannot take the arguments {}", name, text::shorten(python::repr(values), 80)));
  } catch (const std::exception& error) {
    fail(at, fmt::format("the resolver '{}' failed: {}", name, error.what()));
  }
  return result(at, std::move(computed));
}

PlacePtr Evaluator::result(const PlacePtr& at, Value value, bool is_final) {
  if (value.is_container()) budget_.charge(value, 0, at->value.origin());
  value.set_origin(at->value.origin());
  return std::make_shared<Place>(Place{at->scope, at->parent, at->key, std::move(value), nullptr, is_final});
}

Diagnostic Evaluator::diagnose(const PlacePtr& at, std::string message, std::vector<std::string> notes) const {
  constexpr std::size_t most_shown = 3;
  std::size_t shown = 0;
  for (const PlacePtr& reader : boost::adaptors::reverse(waiting_)) {
    if (reader == at || reader->value.is_container() || ++shown > most_shown) continue;
    notes.push_back(fmt::format("needed by {} ({})", reader->full_key(), reader->value.origin().str()));
  }
  return {std::move(message), at->value.origin(), at->full_key(), std::move(notes)};
}

void Evaluator::fail(const PlacePtr& at, std::string message, std::vector<std::string> notes) const {
  throw ConfigError(diagnose(at, std::move(message), std::move(notes)));
}

void Evaluator::fail_cycle(const PlacePtr& again) const {
  std::vector<std::string> cycle;
  for (auto link = std::ranges::find(waiting_, again); link != waiting_.end(); ++link)
    cycle.push_back((*link)->full_key());
  cycle.push_back(again->full_key());
  const PlacePtr& closing = waiting_.back();
  fail_at_key(closing->value.origin(), closing->full_key(),
              "the interpolations form a cycle: " + text::join(cycle, " -> "));
}

}  // namespace ladon::interpolation
