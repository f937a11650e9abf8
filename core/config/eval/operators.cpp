#include "core/config/eval/operators.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/integer.h"
#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon::eval {
namespace {

using integer::Operation;

bool is_sequence(const Value& value) { return value.is_string() || value.is_list(); }
bool is_numeric(const Value& value) { return value.is_number() || value.is_bool(); }

[[noreturn]] void unsupported(std::string_view symbol, const Value& left, const Value& right) {
  fail({}, fmt::format("'{}' does not apply to {} and {}", symbol, found(left), found(right)));
}

Value exact(Operation operation, const Value& left, const Value& right) {
  std::optional<Value> result = integer::apply(operation, left, right);
  if (!result) fail({}, fmt::format("the result has more than {} digits", limits::integer_digits));
  return std::move(*result);
}

double real_power(double base, double exponent) {
  if (base == 0 && exponent < 0) fail({}, "division by zero");
  const double result = std::pow(base, exponent);
  if (!std::isfinite(result) && std::isfinite(base) && std::isfinite(exponent)) {
    fail({}, std::isnan(result) ? "the result is a complex number" : "the result is too large");
  }
  return result;
}

/// The remainder that has the divisor's sign.
double real_modulo(double left, double right) {
  const double rest = std::fmod(left, right);
  if (rest == 0) return std::copysign(0.0, right);
  return (rest < 0) != (right < 0) ? rest + right : rest;
}

Value on_reals(std::string_view symbol, const Value& left, const Value& right) {
  const double a = as_real(left);
  const double b = as_real(right);
  if (symbol == "+") return a + b;
  if (symbol == "-") return a - b;
  if (symbol == "*") return a * b;
  if (symbol == "/") return a / b;
  if (symbol == "**") return real_power(a, b);
  if (symbol == "%") return real_modulo(a, b);
  if (symbol != "//") unsupported(symbol, left, right);
  const double rest = std::fmod(a, b);
  const double quotient = std::nearbyint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  return quotient == 0 ? std::copysign(0.0, a / b) : quotient;
}

Value on_numbers(std::string_view symbol, const Value& left, const Value& right) {
  static const std::map<std::string_view, Operation> exact_operations = {
      {"+", Operation::add},           {"-", Operation::subtract},     {"*", Operation::multiply},
      {"//", Operation::floor_divide}, {"%", Operation::modulo},       {"**", Operation::power},
      {"<<", Operation::shift_left},   {">>", Operation::shift_right}, {"&", Operation::bit_and},
      {"|", Operation::bit_or},        {"^", Operation::bit_xor}};
  if (right.number() == 0 && (symbol == "/" || symbol == "//" || symbol == "%")) fail({}, "division by zero");
  if (right.number() < 0 && (symbol == "<<" || symbol == ">>")) fail({}, "a shift cannot be negative");
  if (left.is_real() || right.is_real() || symbol == "/" || (symbol == "**" && right.number() < 0)) {
    return on_reals(symbol, left, right);
  }
  return exact(exact_operations.at(symbol), left, right);
}

void append(Value& sequence, const Value& more) {
  if (sequence.is_string()) {
    sequence = sequence.string() + more.string();
  } else {
    List& list = sequence.edit_list();
    list.insert(list.end(), more.list().begin(), more.list().end());
  }
}

Value repeat(const Value& sequence, std::int64_t times, limits::Budget& budget) {
  std::string text;
  Value list = List();
  for (; times > 0 && python::truthy(sequence); --times) {
    if (sequence.is_string()) {
      budget.charge(sequence.string().size(), {});
      text += sequence.string();
    } else {
      budget.charge(sequence, 0, {});
      append(list, sequence);
    }
  }
  return sequence.is_string() ? Value(std::move(text)) : list;
}

bool contains(const Value& container, const Value& item) {
  if (container.is_map()) return container.map().contains(item);
  if (container.is_list()) {
    return std::ranges::any_of(container.list(), [&](const Value& element) { return python::equal(element, item); });
  }
  if (!container.is_string() || !item.is_string()) unsupported("in", item, container);
  return container.string().find(item.string()) != std::string::npos;
}

template <class Sequence>
Sequence cut(const Sequence& all, const Value& start, const Value& stop, const Value& stride) {
  const auto size = static_cast<std::int64_t>(all.size());
  const std::int64_t step = stride.is_null() ? 1 : std::clamp(as_integer(stride), -size - 1, size + 1);
  if (step == 0) fail({}, "the step of a slice cannot be zero");
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const std::int64_t highest = lowest + size;
  const auto bound = [&](const Value& given, std::int64_t fallback) {
    if (given.is_null()) return fallback;
    const std::int64_t at = as_integer(given);
    return std::clamp(at < 0 ? at + size : at, lowest, highest);
  };
  const std::int64_t end = bound(stop, step > 0 ? highest : lowest);
  Sequence part;
  for (std::int64_t at = bound(start, step > 0 ? lowest : highest); step > 0 ? at < end : at > end; at += step) {
    part.push_back(all[static_cast<std::size_t>(at)]);
  }
  return part;
}

std::size_t position(const Value& key, std::size_t length) {
  const std::int64_t given = as_integer(key);
  const auto size = static_cast<std::int64_t>(length);
  if (given < -size || given >= size) fail({}, fmt::format("the index {} is out of range for length {}", given, size));
  return static_cast<std::size_t>(given < 0 ? given + size : given);
}

}  // namespace

Value as_number(const Value& value) {
  if (!is_numeric(value)) fail({}, "expected a number, found " + found(value));
  return value.is_bool() ? Value(static_cast<int>(value.boolean())) : value;
}

double as_real(const Value& value) {
  const double number = as_number(value).number();
  if (!value.is_real() && std::isinf(number)) fail({}, "the integer is too large for a float");
  return number;
}

std::int64_t as_integer(const Value& value) {
  if (!value.is_integer() && !value.is_bool())
    fail({}, "expected an integer of at most 64 bits, found " + found(value));
  return as_number(value).integer();
}

Value unary(std::string_view symbol, const Value& operand) {
  if (symbol == "not") return !python::truthy(operand);
  Value number = as_number(operand);
  if (symbol == "+") return number;
  if (!number.is_real()) return exact(Operation::subtract, symbol == "~" ? -1 : 0, number);
  if (symbol == "~") fail({}, "'~' does not apply to " + found(operand));
  return -number.number();
}

Value arithmetic(std::string_view symbol, const Value& left, const Value& right, limits::Budget& budget) {
  if (is_numeric(left) && is_numeric(right)) {
    const Value result = on_numbers(symbol, as_number(left), as_number(right));
    budget.charge(result, 0, {});
    const bool stays_bool = left.is_bool() && right.is_bool() && text::is_one_of(symbol[0], "&|^");
    return stays_bool ? Value(python::truthy(result)) : result;
  }
  if (symbol == "+" && is_sequence(left) && left.kind() == right.kind()) {
    budget.charge(List{left, right}, 0, {});
    Value joined = left;
    append(joined, right);
    return joined;
  }
  if (symbol == "*" && is_sequence(left) && is_numeric(right)) return repeat(left, as_integer(right), budget);
  if (symbol == "*" && is_numeric(left) && is_sequence(right)) return repeat(right, as_integer(left), budget);
  unsupported(symbol, left, right);
}

std::partial_ordering order(const Value& left, const Value& right) {
  const auto ordering = python::compare(left, right);
  if (!ordering) fail({}, fmt::format("cannot order {} and {}", found(left), found(right)));
  return *ordering;
}

bool comparison(std::string_view symbol, const Value& left, const Value& right) {
  if (symbol == "==" || symbol == "!=") return python::equal(left, right) == (symbol == "==");
  if (symbol == "in" || symbol == "not in") return contains(right, left) == (symbol == "in");
  if (symbol.starts_with("is")) return (!left.is_container() && left == right) == (symbol == "is");
  const std::partial_ordering ordering = order(left, right);
  return (ordering == 0 && symbol.ends_with('=')) || (symbol[0] == '<' ? ordering < 0 : ordering > 0);
}

Value index(const Value& target, const Value& key) {
  if (target.is_list()) return target.list()[position(key, target.list().size())];
  if (target.is_string()) {
    const std::u32string characters = text::code_points(target.string());
    return text::to_utf8(characters.substr(position(key, characters.size()), 1));
  }
  if (!target.is_map()) fail({}, "cannot index " + found(target));
  if (const Value* value = target.map().find(key)) return *value;
  fail({}, "the map has no key " + python::repr(key), {suggest(python::str(key), key_names(target.map()), "its keys")});
}

Value slice(const Value& target, const Value& start, const Value& stop, const Value& step) {
  if (target.is_list()) return cut(target.list(), start, stop, step);
  if (!target.is_string()) fail({}, "cannot slice " + found(target));
  return text::to_utf8(cut(text::code_points(target.string()), start, stop, step));
}

List elements(const Value& iterable, limits::Budget& budget) {
  if (iterable.is_list()) return iterable.list();
  List list;
  if (iterable.is_map()) {
    for (const auto& [key, value] : iterable.map()) list.push_back(key);
    return list;
  }
  if (!iterable.is_string()) fail({}, "expected a list, found " + found(iterable));
  budget.charge(iterable.string().size() * limits::value_bytes, {});
  for (const char32_t c : text::code_points(iterable.string())) list.emplace_back(text::to_utf8({&c, 1}));
  return list;
}

List distinct(const List& values, limits::Budget& budget) {
  Map scalars;
  List others;  // Null and tuples, which a Map cannot look up.
  for (const Value& value : values) {
    if (value.is_map()) fail({}, "a set cannot hold a map");
    const auto is_same = [&](const Value& other) {
      budget.charge(value, 0, {});
      return python::equal(value, other);
    };
    if (is_valid_key(value)) {
      scalars.set(value, nullptr);
    } else if (std::ranges::none_of(others, is_same)) {
      others.push_back(value);
    }
  }
  for (const auto& [key, unused] : scalars) others.push_back(key);
  return others;
}

bool is_valid_key(const Value& value) { return !value.is_null() && !value.is_container(); }

Map make_map(List keys_and_values) {
  Map map;
  for (std::size_t i = 0; i < keys_and_values.size(); i += 2) {
    Value& key = keys_and_values[i];
    if (!is_valid_key(key)) fail({}, "expected a key, found " + found(key));
    map.set(std::move(key), std::move(keys_and_values[i + 1]));
  }
  return map;
}

}  // namespace ladon::eval
