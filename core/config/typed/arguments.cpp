#include "core/config/typed/arguments.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/config/typed/collection.h"
#include "core/config/typed/duration.h"
#include "core/text/text.h"

namespace ladon {
namespace {

constexpr const char* positional_key = "_args_";

constexpr auto reserved =
    std::to_array<std::string_view>({"_target_", positional_key, "_convert_", "_partial_", "_recursive_", "_shared_"});

class Matcher {
 public:
  Matcher(const std::vector<const Parameter*>& parameters, std::string_view owner)
      : parameters_(parameters), owner_(owner) {
    match_.given.resize(parameters.size());
  }

  void take_in_order(const Config& list) {
    std::vector<Config> elements;
    try {
      elements = list.elements();
    } catch (const ConfigError& error) {
      return match_.strays.push_back(error);
    }
    // Like Python's *args, a parameter of this name takes the whole list.
    const auto is_variadic = [](const Parameter* parameter) { return parameter->answers_to(positional_key); };
    if (std::ranges::any_of(parameters_, is_variadic)) return take(positional_key, list);
    if (elements.size() > parameters_.size()) {
      const Config& extra = elements[parameters_.size()];
      stray(extra.origin(), extra.key(),
            fmt::format("{} takes at most {} argument{}, found {}", owner_, parameters_.size(),
                        parameters_.size() == 1 ? "" : "s", elements.size()),
            hint(""));
      elements.resize(parameters_.size());
    }
    std::ranges::copy(elements, match_.given.begin());
  }

  void take(const std::string& name, const Config& child) {
    Given* slot = find(name, written_key(child).origin(), child);
    if (slot == nullptr) return;
    if (const Config* first = std::get_if<Config>(slot)) {
      return stray(child.origin(), child.key(),
                   fmt::format("this is another name for {}, which is given too", first->key()), "");
    }
    *slot = child;
  }

  void take(const Argument& argument, const Config& node) {
    Given* slot = find(argument.name, node.origin(), node);
    if (slot == nullptr) return;
    if (const Config* written = std::get_if<Config>(slot)) match_.replaced.push_back(*written);
    *slot = &argument;
  }

  Match finish(const Config& node) && {
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Parameter& parameter = *parameters_[i];
      if (!parameter.is_required || match_.given[i].index() != 0 || is_misspelt(parameter)) continue;
      match_.absences.push_back(
          node.error(fmt::format("{} needs the argument '{}'", owner_, parameter.names[0]), {parameter.help}));
    }
    return std::move(match_);
  }

 private:
  Given* find(const std::string& name, const Origin& origin, const Config& place) {
    const auto match = std::ranges::find_if(parameters_, [&](const Parameter* one) { return one->answers_to(name); });
    if (match != parameters_.end()) return &match_.given[static_cast<std::size_t>(match - parameters_.begin())];
    unknown_.push_back(name);
    stray(origin, place.key(), fmt::format("{} has no argument '{}'", owner_, name), hint(name));
    return nullptr;
  }

  std::string hint(const std::string& name) const {
    if (is_reserved(name)) return "it means something only beside a _target_";
    if (name.starts_with('_')) {
      if (std::string near = did_you_mean(name, {reserved.begin(), reserved.end()}); !near.empty()) return near;
    }
    std::vector<std::string> names;
    for (const Parameter* parameter : parameters_)
      names.insert(names.end(), parameter->names.begin(), parameter->names.end());
    return names.empty() ? "it takes no arguments" : suggest(name, names, "its arguments");
  }

  /// A misspelt name should be one fault, not an unknown argument and an absent one.
  bool is_misspelt(const Parameter& parameter) const {
    return std::ranges::any_of(unknown_,
                               [&](const std::string& name) { return !did_you_mean(name, parameter.names).empty(); });
  }

  void stray(const Origin& origin, std::string key, std::string message, std::string note) {
    match_.strays.emplace_back(Diagnostic{std::move(message), origin, std::move(key), {std::move(note)}});
  }

  const std::vector<const Parameter*>& parameters_;
  std::string_view owner_;
  std::vector<std::string> unknown_;
  Match match_;
};

/// Empty unless `value` is one of the parameter's durations.
std::optional<double> seconds_of(const Parameter& parameter, const Value& value) {
  const std::optional<double> seconds = parameter.type ? duration::seconds(value) : std::nullopt;
  return seconds && holds_kind(*parameter.type, Type::Kind::duration) ? seconds : std::nullopt;
}

void check_bounds(const Parameter& parameter, const Value& value, const Config& node) {
  if (!parameter.lower && !parameter.upper) return;
  const std::optional<double> seconds = seconds_of(parameter, value);
  if (!value.is_number() && !seconds) return;
  const auto require = [&](bool holds, const char* relation, double bound) {
    if (holds) return;
    throw node.error(
        fmt::format("expected {} {}{}, found {}", relation, bound, seconds ? "s" : "", to_inline_yaml(value)),
        {parameter.help});
  };
  // No comparison holds for NaN, so it is out of all bounds.
  const double number = seconds ? *seconds : value.number();
  if (const auto& lower = parameter.lower) {
    require(lower->is_inclusive ? number >= lower->value : number > lower->value,
            lower->is_inclusive ? "at least" : "more than", lower->value);
  }
  if (const auto& upper = parameter.upper) {
    require(upper->is_inclusive ? number <= upper->value : number < upper->value,
            upper->is_inclusive ? "at most" : "less than", upper->value);
  }
}

}  // namespace

bool is_reserved(std::string_view key) { return std::ranges::find(reserved, key) != reserved.end(); }

std::vector<Parameter> Parameter::members() const {
  if (!type || type->innermost().kind != Type::Kind::record || !type->innermost().members) return {};
  std::vector<Parameter> all = type->innermost().members();
  for (Parameter& member : all) {
    const bool has_own = type->kind == Type::Kind::record && fallback.is_map();
    if (const Value* own = has_own ? fallback.map().find(member.names[0]) : nullptr) member.fallback = *own;
  }
  return all;
}

bool Parameter::answers_to(std::string_view name) const { return std::ranges::find(names, name) != names.end(); }

void Match::throw_first_fault() const {
  if (!strays.empty()) throw ConfigError(strays[0]);
  if (!absences.empty()) throw ConfigError(absences[0]);
}

std::vector<const Parameter*> addresses(const std::vector<Parameter>& parameters) {
  std::vector<const Parameter*> pointers;
  for (const Parameter& parameter : parameters) pointers.push_back(&parameter);
  return pointers;
}

Match match_arguments(const std::vector<const Parameter*>& parameters, const Config& node, const Arguments& arguments,
                      std::string_view owner) {
  Matcher matcher(parameters, owner);
  const std::vector<Config::Item> items = node.items();
  const bool names_target =
      is_target(node.follow().written()) || std::ranges::count(arguments, "_target_", &Argument::name) > 0;
  const auto passed_list = std::ranges::find(arguments, positional_key, &Argument::name);
  const auto written_list = std::ranges::find(items, positional_key, &Config::Item::name);
  if (passed_list != arguments.end() && std::holds_alternative<Value>(passed_list->content)) {
    matcher.take_in_order(Config(Map{{positional_key, std::get<Value>(passed_list->content)}})[positional_key]);
  } else if (written_list != items.end()) {
    matcher.take_in_order(written_list->node);
  }
  for (const auto& [name, child] : items) {
    const bool needs_target = name == "_partial_" || name == "_shared_";
    if (!is_reserved(name) || (needs_target && !names_target)) matcher.take(name, child);
  }
  for (const Argument& argument : arguments) {
    if (!is_reserved(argument.name) || std::holds_alternative<Object>(argument.content)) matcher.take(argument, node);
  }
  return std::move(matcher).finish(node);
}

void check_presence(const Parameter& parameter, const Config& node) {
  if (parameter.is_required && node.value().is_null())
    throw node.error("this is required, and cannot be null", {parameter.help});
}

bool has_limits(const Parameter& parameter) { return !parameter.choices.empty() || parameter.lower || parameter.upper; }

bool has_whole_choices(const Parameter& parameter) {
  return std::ranges::any_of(parameter.choices, &Value::is_container);
}

void check_limits(const Parameter& parameter, const Value& value, const Config& node) {
  // The choices that Fields::only gives are always whole values.
  if (value.is_container() && parameter.refusal.empty() && !has_whole_choices(parameter)) {
    const auto check_part = [&](const Value& part, const std::string& step) {
      if (!part.is_null()) check_limits(parameter, part, node.find(step).value_or(node));
    };
    for (std::size_t i = 0; value.is_list() && i < value.list().size(); ++i)
      check_part(value.list()[i], std::to_string(i));
    if (value.is_list()) return;
    for (const auto& [key, part] : value.map()) check_part(part, python::str(key));
    return;
  }
  const auto is_it = [&](const Value& choice) {
    const std::optional<double> seconds = seconds_of(parameter, value);
    return seconds ? seconds == duration::seconds(choice) : python::equal(choice, value);
  };
  if (!parameter.choices.empty() && std::ranges::none_of(parameter.choices, is_it)) {
    std::vector<std::string> names;
    for (const Value& choice : parameter.choices) names.push_back(to_inline_yaml(choice));
    throw node.error(fmt::format("expected {}{}, found {}", names.size() > 1 ? "one of " : "", text::join(names, ", "),
                                 found(value)),
                     {did_you_mean(to_inline_yaml(value), names), parameter.refusal});
  }
  check_bounds(parameter, value, node);
}

}  // namespace ladon
