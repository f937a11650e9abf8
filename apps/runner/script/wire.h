#pragma once

#include <string>
#include <string_view>

#include <ladon/value.h>

/// What goes between ladon and a script: one line of JSON, which Python reads much faster than YAML. What JSON lacks is
/// an object with one key, which names its kind:
///
///     {"map": [KEY, VALUE, ...]}   {"float": "nan"}   {"int": "DIGITS"}   {"bytes": [BYTE, ...]}
namespace ladon::wire {

/// Throws ConfigError for text that is not UTF-8.
std::string encode(const Value& value);
/// Throws Error.
Value decode(std::string_view line);

/// A member that a message is certain to have. Throws Error.
const Value& field(const Value& message, std::string_view name);

}  // namespace ladon::wire
