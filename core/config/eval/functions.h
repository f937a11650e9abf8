#pragma once

#include <string>

#include <ladon/value.h>

#include "core/config/tree/limits.h"

/// The only names that an expression may use.
namespace ladon::eval {

/// Throws ConfigError unless `name` is a constant.
Value named_constant(const std::string& name);
/// Throws ConfigError unless `name` is a function, or a dot and the name of a method.
void check_function(const std::string& name);
Value call(const std::string& name, const List& arguments, limits::Budget& budget);

// Python's int() and float(), which overrides have too.
Value to_int(const Value& value);
double to_float(const Value& value);

}  // namespace ladon::eval
