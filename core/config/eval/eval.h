#pragma once

#include <string_view>

#include <ladon/value.h>

#include "core/config/tree/limits.h"

/// `${eval:...}`: Python's expressions over plain values. The only variables are those of comprehensions, and
/// there are no imports, so an expression can reach nothing but its own text.
namespace ladon::eval {

/// Throws ConfigError, without an origin. What the expression builds is charged to `budget`.
Value evaluate(std::string_view source, limits::Budget& budget);

}  // namespace ladon::eval
