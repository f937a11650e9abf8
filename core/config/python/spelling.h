#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include <ladon/value.h>

/// Python's way of printing, reading and comparing values, which shows through wherever Hydra turns one into text.
namespace ladon::python {

/// str() and repr(): None, True, 1e-05, ['a', 1].
std::string str(const Value& value);
std::string repr(const Value& value);

/// int(text) and float(text): blanks around it, a sign and underscores between digits are allowed.
std::optional<Value> parse_int(std::string_view text);
std::optional<double> parse_float(std::string_view text);
/// int(number), for a finite number.
Value truncate(double number);

bool truthy(const Value& value);
/// `==`, under which 1, 1.0 and True are equal and NaN equals nothing.
bool equal(const Value& left, const Value& right);
/// Empty where Python's `<` raises TypeError.
std::optional<std::partial_ordering> compare(const Value& left, const Value& right);

/// The value of an unquoted word in an override or in a resolver's arguments: null, a bool, a number, or the word.
Value read_word(std::string_view word);

}  // namespace ladon::python
