#include "core/compose/override_functions.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>

#include <fmt/format.h>

#include "core/config/eval/functions.h"
#include "core/config/eval/operators.h"
#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon {
namespace {

// The functions throw without an origin, and evaluate() adds the call's.

/// The arguments of a call, which a function takes out one by one.
class CallArguments {
 public:
  explicit CallArguments(FunctionCall call) : call_(std::move(call)) {}

  std::optional<Term> named(std::string_view name) {
    const auto match = std::ranges::find(call_.named, name, &std::pair<std::string, Term>::first);
    if (match == call_.named.end()) return std::nullopt;
    Term term = std::move(match->second);
    call_.named.erase(match);
    return term;
  }

  /// The next positional argument, or else the one of this name.
  std::optional<Term> next(std::string_view name) {
    if (call_.positional.empty()) return named(name);
    Term term = std::move(call_.positional.front());
    call_.positional.erase(call_.positional.begin());
    return term;
  }

  Term required(std::string_view name) {
    std::optional<Term> term = next(name);
    if (!term) fail({}, fmt::format("the argument '{}' is missing", name));
    return std::move(*term);
  }

  std::vector<Term> rest() { return std::exchange(call_.positional, {}); }
  std::vector<std::pair<std::string, Term>> rest_named() { return std::exchange(call_.named, {}); }

  void check_all_taken() const {
    if (!call_.positional.empty()) fail({}, "there are too many arguments");
    if (!call_.named.empty())
      fail({}, fmt::format("the argument '{}' is unknown or given twice", call_.named[0].first));
  }

 private:
  FunctionCall call_;
};

const Value& value_of(const Term& term) {
  const auto* element = std::get_if<Element>(&term);
  if (element == nullptr) fail({}, "expected a value, found a sweep");
  return element->value;
}

/// As in Hydra, a string that is passed to a function loses its quotes.
Sweep choice_of(const std::vector<Term>& terms, bool bare) {
  Sweep::Choice choice{.bare = bare};
  for (const Term& term : terms) {
    choice.elements.push_back(value_of(term).is_string() ? Element::of(value_of(term)) : std::get<Element>(term));
  }
  return {std::move(choice)};
}

/// What sort, shuffle and the casts work on: one argument as it is, or several as a choice.
Term subject(CallArguments& arguments, std::initializer_list<std::string_view> names) {
  std::vector<Term> terms = arguments.rest();
  for (const std::string_view name : names) {
    if (!terms.empty()) break;
    if (std::optional<Term> term = arguments.named(name)) terms.push_back(std::move(*term));
  }
  if (terms.empty()) fail({}, "it needs an argument");
  return terms.size() == 1 ? std::move(terms[0]) : choice_of(terms, true);
}

Value number(const Term& term) {
  const Value& value = value_of(term);
  if (!value.is_number()) fail({}, "expected a number, found " + found(value));
  return value;
}

Term choice(CallArguments& arguments) {
  std::vector<Term> terms = arguments.rest();
  if (terms.empty()) fail({}, "it needs at least one value");
  Sweep* inner = terms.size() == 1 ? std::get_if<Sweep>(terms.data()) : nullptr;
  auto* bare = inner != nullptr ? std::get_if<Sweep::Choice>(&inner->values) : nullptr;
  if (bare == nullptr || !bare->bare) return choice_of(terms, false);
  bare->bare = false;
  return std::move(*inner);
}

Term range(CallArguments& arguments) {
  const Value first = number(arguments.required("start"));
  const std::optional<Term> stop = arguments.next("stop");
  const std::optional<Term> step = arguments.next("step");
  const bool has_stop = stop && !value_of(*stop).is_null();
  return Sweep{Sweep::Range{has_stop ? first : 0, has_stop ? number(*stop) : first, step ? number(*step) : 1}};
}

Term interval(CallArguments& arguments) {
  const double start = number(arguments.required("start")).number();
  return Sweep{Sweep::Interval{start, number(arguments.required("end")).number()}};
}

std::vector<std::string> strings(const Term& term) {
  const Value& value = value_of(term);
  std::vector<std::string> all;
  for (const Value& element : value.is_list() ? value.list() : List{value}) {
    if (!element.is_string()) fail({}, "expected a string, found " + found(element));
    all.push_back(element.string());
  }
  return all;
}

Term glob(CallArguments& arguments) {
  Sweep::Glob patterns{strings(arguments.required("include"))};
  const std::optional<Term> exclude = arguments.next("exclude");
  if (exclude && !value_of(*exclude).is_null()) patterns.exclude = strings(*exclude);
  return Sweep{std::move(patterns)};
}

Term tag(CallArguments& arguments) {
  std::vector<Term> terms = arguments.rest();
  if (std::optional<Term> named = arguments.named("sweep")) terms.push_back(std::move(*named));
  if (terms.empty() || !std::holds_alternative<Sweep>(terms.back())) fail({}, "its last argument must be a sweep");
  Sweep sweep = std::get<Sweep>(std::move(terms.back()));
  terms.pop_back();
  sweep.tags.clear();
  for (const Term& term : terms) {
    if (!value_of(term).is_string()) fail({}, "expected a string as a tag, found " + found(value_of(term)));
    sweep.tags.insert(value_of(term).string());
  }
  return sweep;
}

template <class Item, class Project>
void sort_by(std::vector<Item>& items, bool descending, Project project) {
  std::ranges::stable_sort(items, [&](const Item& a, const Item& b) {
    const std::partial_ordering order = eval::order(std::invoke(project, a), std::invoke(project, b));
    if (order == std::partial_ordering::unordered) fail({}, "cannot sort nan");
    return descending ? order > 0 : order < 0;
  });
}

/// Hydra turns a range round by shifting both ends by a step. That gives other numbers unless the step divides the
/// length, so ladon does it only for the floats where it does, whose last bits then agree with Hydra's.
void reverse(Sweep::Range& range) {
  constexpr double rounding = 1e-9;
  const double step = range.step.number();
  const double steps = (range.stop.number() - range.start.number()) / step;
  const bool has_floats = range.start.is_real() || range.stop.is_real() || range.step.is_real();
  if (has_floats && !range.backwards && std::abs(steps - std::round(steps)) < rounding) {
    range = {range.stop.number() - step, range.start.number() - step, -step};
  } else {
    range.backwards = !range.backwards;
  }
}

Term sort(CallArguments& arguments) {
  const std::optional<Term> flag = arguments.named("reverse");
  if (flag && !value_of(*flag).is_bool())
    fail({}, "expected true or false for 'reverse', found " + found(value_of(*flag)));
  const bool descending = flag && value_of(*flag).boolean();

  Term term = subject(arguments, {"list", "sweep"});
  auto* sweep = std::get_if<Sweep>(&term);
  if (sweep == nullptr) {
    Value value = value_of(term);
    if (value.is_list()) sort_by(value.edit_list(), descending, std::identity());
    return value.is_map() ? term : Element::of(std::move(value));
  }
  if (auto* choice = std::get_if<Sweep::Choice>(&sweep->values)) {
    sort_by(choice->elements, descending, &Element::value);
  } else if (auto* range = std::get_if<Sweep::Range>(&sweep->values)) {
    const std::partial_ordering direction = eval::order(range->start, range->stop);
    if (descending != range->backwards ? direction < 0 : direction > 0) reverse(*range);
  } else {
    fail({}, "only a list, a choice or a range has an order");
  }
  return term;
}

Term shuffle(CallArguments& arguments) {
  Term term = subject(arguments, {"list", "sweep"});
  if (auto* sweep = std::get_if<Sweep>(&term)) {
    if (std::holds_alternative<Sweep::Interval>(sweep->values)) fail({}, "an interval has no order");
    sweep->shuffled = true;
    return term;
  }
  List list = value_of(term).is_list() ? value_of(term).list() : List{value_of(term)};
  std::ranges::shuffle(list, std::random_device());
  return Element::of(std::move(list));
}

Value to_int(const Value& value) { return eval::to_int(value); }
Value to_float(const Value& value) { return eval::to_float(value); }

Value to_str(const Value& value) {
  if (value.is_null()) fail({}, "cannot convert null to a string");
  return value.is_bool() ? text::lower(python::str(value)) : python::str(value);
}

Value to_bool(const Value& value) {
  if (!value.is_string()) return python::truthy(value);
  const std::string word = text::lower(python::str(value));
  if (word != "true" && word != "false") fail({}, fmt::format("cannot convert {} to a bool", found(value)));
  return word == "true";
}

using Conversion = Value (*)(const Value&);

Value convert_all(Value value, Conversion convert) {
  if (value.is_list()) {
    for (Value& element : value.edit_list()) element = convert_all(element, convert);
  } else if (value.is_map()) {
    Map& map = value.edit_map();
    for (const auto& [key, child] : map) *map.find(key) = convert_all(child, convert);
  } else {
    value = convert(value);
  }
  return value;
}

template <Conversion convert, bool is_numeric>
Term cast(CallArguments& arguments) {
  Term term = subject(arguments, {"value"});
  auto* sweep = std::get_if<Sweep>(&term);
  if (sweep == nullptr) return Element::of(convert_all(value_of(term), convert));

  if (auto* choice = std::get_if<Sweep::Choice>(&sweep->values)) {
    for (Element& element : choice->elements) element = Element::of(convert_all(element.value, convert));
  } else if (auto* range = std::get_if<Sweep::Range>(&sweep->values); range != nullptr && is_numeric) {
    *range = {convert(range->start), convert(range->stop), convert(range->step), range->backwards};
  } else if (auto* interval = std::get_if<Sweep::Interval>(&sweep->values); interval != nullptr && is_numeric) {
    *interval = {convert(interval->start), convert(interval->end)};
  } else {
    fail({}, "this kind of sweep cannot be converted so");
  }
  return term;
}

Term extend_list(CallArguments& arguments) {
  List items;
  std::vector<std::string> texts;
  for (const Term& term : arguments.rest()) {
    items.push_back(value_of(term));
    texts.push_back(std::get<Element>(term).text);
  }
  return Extension{{std::move(items), "extend_list(" + text::join(texts, ",") + ")"}};
}

Term zip(CallArguments& arguments) {
  Sweep::Zip pairing;
  for (auto& [key, term] : arguments.rest_named()) {
    if (std::ranges::find(pairing.keys, key) != pairing.keys.end())
      fail({}, fmt::format("the key '{}' is given twice", key));
    if (!std::holds_alternative<Sweep>(term)) {
      if (!value_of(term).is_list())
        fail({}, fmt::format("expected a list or a sweep for '{}', found {}", key, found(value_of(term))));
      Sweep::Choice choice;
      for (const Value& element : value_of(term).list()) choice.elements.push_back(Element::exactly(element));
      term = Sweep{std::move(choice)};
    }
    pairing.keys.push_back(key);
    pairing.sweeps.push_back(std::get<Sweep>(std::move(term)));
  }
  if (pairing.keys.empty()) fail({}, "it pairs keys with sweeps, as in zip(lr=[0.1,0.01],batch=[64,32])");
  return Sweep{std::move(pairing)};
}

}  // namespace

Term evaluate(FunctionCall call) {
  static const std::map<std::string, Term (*)(CallArguments&)> functions = {{"bool", cast<to_bool, false>},
                                                                            {"choice", choice},
                                                                            {"extend_list", extend_list},
                                                                            {"float", cast<to_float, true>},
                                                                            {"glob", glob},
                                                                            {"int", cast<to_int, true>},
                                                                            {"interval", interval},
                                                                            {"range", range},
                                                                            {"shuffle", shuffle},
                                                                            {"sort", sort},
                                                                            {"str", cast<to_str, false>},
                                                                            {"tag", tag},
                                                                            {"zip", zip}};

  const std::string name = call.name;
  const Origin origin = call.origin;
  const auto function = functions.find(name);
  if (function == functions.end()) {
    std::vector<std::string> names;
    for (const auto& [known, apply] : functions) names.push_back(known);
    fail(origin, fmt::format("there is no function '{}'", name),
         {suggest(name, names, "functions"), "text with parentheses needs quotes: \"KEY='f(x)'\""});
  }
  try {
    CallArguments arguments(std::move(call));
    Term result = function->second(arguments);
    arguments.check_all_taken();
    if (auto* element = std::get_if<Element>(&result)) set_origins(element->value, origin);
    return result;
  } catch (const ConfigError& error) {
    fail(origin, fmt::format("in {}(): {}", name, error.diagnostic().message));
  }
}

}  // namespace ladon
