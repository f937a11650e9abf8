#include "core/config/eval/functions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>

#include <fmt/format.h>

#include "core/config/eval/operators.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon::eval {
namespace {

using limits::Budget;

struct Function {
  std::size_t fewest;
  std::size_t most;
  Value (*apply)(const List& arguments, Budget& budget);
};
constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

template <bool largest>
Value extreme(const List& arguments, Budget& budget) {
  const List values = arguments.size() == 1 ? elements(arguments[0], budget) : arguments;
  if (values.empty()) fail({}, "an empty list has no smallest or largest element");
  return *std::ranges::min_element(
      values, [](const Value& a, const Value& b) { return largest ? order(a, b) > 0 : order(a, b) < 0; });
}

Value absolute(const List& arguments, Budget&) {
  const Value number = as_number(arguments[0]);
  return std::signbit(number.number()) ? unary("-", number) : number;
}

/// To a multiple of 10^-places, halves to even.
Value round_integer(const Value& number, std::int64_t places, Budget& budget) {
  if (places >= 0) return number;
  const auto apply = [&](std::string_view symbol, const Value& a, const Value& b) {
    return arithmetic(symbol, a, b, budget);
  };
  const Value unit = apply("**", 10, apply("-", 0, places));
  const Value units = apply("//", number, unit);
  const auto against_half = order(apply("*", apply("%", number, unit), 2), unit);
  const bool up = against_half > 0 || (against_half == 0 && python::truthy(apply("%", units, 2)));
  return apply("*", apply("+", units, up), unit);
}

Value round(const List& arguments, Budget& budget) {
  constexpr std::int64_t places_of_smallest_double = 1074;
  Value number = as_number(arguments[0]);
  if (arguments.size() == 1 || arguments[1].is_null())
    return number.is_real() ? to_int(std::nearbyint(number.number())) : number;
  const std::int64_t places = as_integer(arguments[1]);
  if (!number.is_real()) return round_integer(number, places, budget);
  if (!std::isfinite(number.number())) return number;
  if (places >= 0)
    return *python::parse_float(fmt::format("{:.{}f}", number.number(), std::min(places, places_of_smallest_double)));

  // A fraction counts as one tenth, so that a number just past a tie is not taken for one.
  const double whole = std::floor(number.number());
  const Value tenths = arithmetic("+", arithmetic("*", to_int(whole), 10, budget), whole != number.number(), budget);
  const Value rounded = round_integer(tenths, std::max(places, -places_of_smallest_double) - 1, budget);
  return std::copysign(as_real(arithmetic("//", rounded, 10, budget)), number.number());
}

Value length(const List& arguments, Budget& budget) {
  return arguments[0].is_string() ? text::code_points(arguments[0].string()).size()
                                  : elements(arguments[0], budget).size();
}

Value fold(std::string_view symbol, Value total, const Value& iterable, Budget& budget) {
  for (const Value& element : elements(iterable, budget)) total = arithmetic(symbol, total, element, budget);
  return total;
}

Value sorted(const List& arguments, Budget& budget) {
  List values = elements(arguments[0], budget);
  std::ranges::stable_sort(values, [](const Value& a, const Value& b) {
    const std::partial_ordering ordering = order(a, b);
    if (ordering == std::partial_ordering::unordered) fail({}, "cannot sort nan");
    return ordering < 0;
  });
  return values;
}

Value range(const List& arguments, Budget& budget) {
  const std::int64_t stop = as_integer(arguments[arguments.size() == 1 ? 0 : 1]);
  const std::int64_t step = arguments.size() == 3 ? as_integer(arguments[2]) : 1;
  if (step == 0) fail({}, "the step of a range cannot be zero");
  List numbers;
  for (std::int64_t at = arguments.size() == 1 ? 0 : as_integer(arguments[0]); step > 0 ? at < stop : at > stop;) {
    budget.charge(limits::value_bytes, {});
    numbers.emplace_back(at);
    if (__builtin_add_overflow(at, step, &at)) break;
  }
  return numbers;
}

Value zip(const List& arguments, Budget& budget) {
  std::vector<List> columns;
  for (const Value& argument : arguments) columns.push_back(elements(argument, budget));
  List rows(std::ranges::min_element(columns, {}, &List::size)->size(), List());
  for (const List& column : columns) {
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].edit_list().push_back(column[i]);
  }
  budget.charge(rows, 0, {});
  return rows;
}

Value enumerate(const List& arguments, Budget& budget) {
  const std::int64_t start = arguments.size() > 1 ? as_integer(arguments[1]) : 0;
  List rows;
  for (const Value& element : elements(arguments[0], budget))
    rows.emplace_back(List{arithmetic("+", start, rows.size(), budget), element});
  budget.charge(rows, 0, {});
  return rows;
}

Value reversed(const List& arguments, Budget& budget) {
  List values = elements(arguments[0], budget);
  std::ranges::reverse(values);
  return values;
}

Value dictionary(const List& arguments, Budget& budget) {
  if (arguments[0].is_map()) return arguments[0];
  List keys_and_values;
  for (const Value& element : elements(arguments[0], budget)) {
    const List pair = elements(element, budget);
    if (pair.size() != 2) fail({}, fmt::format("expected a key and a value, found {} values", pair.size()));
    keys_and_values.insert(keys_and_values.end(), pair.begin(), pair.end());
  }
  return make_map(std::move(keys_and_values));
}

template <Value Map::Entry::* part>
Value parts_of_map(const List& arguments, Budget&) {
  if (!arguments[0].is_map()) fail({}, "expected a map before the dot, found " + found(arguments[0]));
  List parts;
  for (const Map::Entry& entry : arguments[0].map()) parts.push_back(entry.*part);
  return parts;
}

Value items_of_map(const List& arguments, Budget& budget) {
  return zip({parts_of_map<&Map::Entry::key>(arguments, budget), parts_of_map<&Map::Entry::value>(arguments, budget)},
             budget);
}

Value join(const List& arguments, Budget& budget) {
  if (!arguments[0].is_string()) fail({}, "expected a string before the dot, found " + found(arguments[0]));
  std::vector<std::string> pieces;
  for (const Value& element : elements(arguments[1], budget)) {
    if (!element.is_string()) fail({}, "expected strings to join, found " + found(element), {"str(...) makes one"});
    budget.charge(arguments[0].string().size(), {});
    pieces.push_back(element.string());
  }
  return text::join(pieces, arguments[0].string());
}

Value real_result(double result, const Value& argument) {
  if (!std::isfinite(result) && std::isfinite(as_real(argument)))
    fail({}, "the function has no finite value at " + python::str(argument));
  return result;
}

Value logarithm(const List& arguments, Budget& budget) {
  const auto natural = [](const Value& x) { return real_result(std::log(as_real(x)), x); };
  return arguments.size() == 1 ? natural(arguments[0])
                               : arithmetic("/", natural(arguments[0]), natural(arguments[1]), budget);
}

const std::map<std::string, Function>& functions() {
  using A = const List&;
  static const std::map<std::string, Function> all = {
      {"abs", {1, 1, absolute}},
      {"all", {1, 1, [](A a, Budget& b) -> Value { return std::ranges::all_of(elements(a[0], b), python::truthy); }}},
      {"any", {1, 1, [](A a, Budget& b) -> Value { return std::ranges::any_of(elements(a[0], b), python::truthy); }}},
      {"bool", {1, 1, [](A a, Budget&) -> Value { return python::truthy(a[0]); }}},
      {"dict", {1, 1, dictionary}},
      {"divmod",
       {2, 2,
        [](A a, Budget& b) -> Value { return List{arithmetic("//", a[0], a[1], b), arithmetic("%", a[0], a[1], b)}; }}},
      {"enumerate", {1, 2, enumerate}},
      {"float", {1, 1, [](A a, Budget&) -> Value { return to_float(a[0]); }}},
      {"int", {1, 1, [](A a, Budget&) { return to_int(a[0]); }}},
      {"len", {1, 1, length}},
      {"list", {1, 1, [](A a, Budget& b) -> Value { return elements(a[0], b); }}},
      {"max", {1, any_number, extreme<true>}},
      {"min", {1, any_number, extreme<false>}},
      {"pow", {2, 2, [](A a, Budget& b) { return arithmetic("**", a[0], a[1], b); }}},
      {"range", {1, 3, range}},
      {"reversed", {1, 1, reversed}},
      {"round", {1, 2, round}},
      {"set", {1, 1, [](A a, Budget& b) -> Value { return distinct(elements(a[0], b), b); }}},
      {"sorted", {1, 1, sorted}},
      {"str", {1, 1, [](A a, Budget&) -> Value { return python::str(a[0]); }}},
      {"sum", {1, 2, [](A a, Budget& b) { return fold("+", a.size() > 1 ? a[1] : 0, a[0], b); }}},
      {"tuple", {1, 1, [](A a, Budget& b) -> Value { return elements(a[0], b); }}},
      {"zip", {1, any_number, zip}},
      {".items", {1, 1, items_of_map}},
      {".join", {2, 2, join}},
      {".keys", {1, 1, parts_of_map<&Map::Entry::key>}},
      {".values", {1, 1, parts_of_map<&Map::Entry::value>}},
      {"math.ceil",
       {1, 1, [](A a, Budget&) { return to_int(a[0].is_real() ? std::ceil(a[0].number()) : as_number(a[0])); }}},
      {"math.floor",
       {1, 1, [](A a, Budget&) { return to_int(a[0].is_real() ? std::floor(a[0].number()) : as_number(a[0])); }}},
      {"math.exp", {1, 1, [](A a, Budget&) { return real_result(std::exp(as_real(a[0])), a[0]); }}},
      {"math.log", {1, 2, logarithm}},
      {"math.log10", {1, 1, [](A a, Budget&) { return real_result(std::log10(as_real(a[0])), a[0]); }}},
      {"math.log2", {1, 1, [](A a, Budget&) { return real_result(std::log2(as_real(a[0])), a[0]); }}},
      {"math.prod", {1, 1, [](A a, Budget& b) { return fold("*", 1, a[0], b); }}},
      {"math.sqrt", {1, 1, [](A a, Budget&) { return real_result(std::sqrt(as_real(a[0])), a[0]); }}},
  };
  return all;
}

[[noreturn]] void refuse_name(const std::string& name) {
  std::vector<std::string> names = {"True", "False", "None"};
  for (const auto& [known, function] : functions()) names.push_back(known);
  fail({}, fmt::format("the name '{}' is not available", text::shorten(name, 40)),
       {suggest(name, names, "names"), R"(text needs quotes, as in "${key}" == "word")"});
}

}  // namespace

Value to_int(const Value& value) {
  if (value.is_real() && std::isfinite(value.number())) return python::truncate(value.number());
  if (!value.is_real() && (value.is_number() || value.is_bool())) return as_number(value);
  std::optional<Value> parsed = value.is_string() ? python::parse_int(value.string()) : std::nullopt;
  if (!parsed) fail({}, fmt::format("cannot convert {} to an integer", found(value)));
  return std::move(*parsed);
}

double to_float(const Value& value) {
  if (value.is_number() || value.is_bool()) return as_real(value);
  const std::optional<double> parsed = value.is_string() ? python::parse_float(value.string()) : std::nullopt;
  if (!parsed) fail({}, fmt::format("cannot convert {} to a number", found(value)));
  return *parsed;
}

Value named_constant(const std::string& name) {
  if (name == "None") return nullptr;
  if (name == "True" || name == "False") return name == "True";
  // inf and nan are how an interpolated number of those values is spelled.
  if (name == "inf" || name == "math.inf") return std::numeric_limits<double>::infinity();
  if (name == "nan" || name == "math.nan") return std::numeric_limits<double>::quiet_NaN();
  if (name == "math.pi") return std::numbers::pi;
  if (name == "math.e") return std::numbers::e;
  if (functions().contains(name)) fail({}, fmt::format("expected '(' after the function '{}'", name));
  refuse_name(name);
}

void check_function(const std::string& name) {
  if (!functions().contains(name)) refuse_name(name);
}

Value call(const std::string& name, const List& arguments, Budget& budget) {
  const Function& function = functions().at(name);
  if (arguments.size() < function.fewest || arguments.size() > function.most) {
    const std::size_t given = arguments.size() - (name.starts_with('.') ? 1 : 0);
    fail({}, fmt::format("{}() does not take {} argument{}", name, given, given == 1 ? "" : "s"));
  }
  Value result = function.apply(arguments, budget);
  if (result.is_string()) budget.charge(result, 0, {});
  return result;
}

}  // namespace ladon::eval
