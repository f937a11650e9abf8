#pragma once

#include <compare>
#include <string_view>

#include <ladon/value.h>

#include "core/config/tree/limits.h"

/// Python's operators. Each throws ConfigError where Python raises.
namespace ladon::eval {

Value unary(std::string_view symbol, const Value& operand);
Value arithmetic(std::string_view symbol, const Value& left, const Value& right, limits::Budget& budget);
bool comparison(std::string_view symbol, const Value& left, const Value& right);
Value index(const Value& target, const Value& key);
/// A bound that is left out is null.
Value slice(const Value& target, const Value& start, const Value& stop, const Value& step);

std::partial_ordering order(const Value& left, const Value& right);
/// What a `for` would give: a list's elements, a map's keys or a string's characters.
List elements(const Value& iterable, limits::Budget& budget);
/// The elements of a set: each value once.
List distinct(const List& values, limits::Budget& budget);
bool is_valid_key(const Value& value);
Map make_map(List keys_and_values);

/// A number as it is, and a bool as 0 or 1.
Value as_number(const Value& value);
double as_real(const Value& value);
std::int64_t as_integer(const Value& value);

}  // namespace ladon::eval
