#pragma once

#include <string>
#include <vector>

#include <ladon/error.h>
#include <ladon/value.h>

namespace ladon {

/// Throw a ConfigError.
[[noreturn]] void fail(const Origin& origin, std::string message, std::vector<std::string> notes = {});
[[noreturn]] void fail_at_key(const Origin& origin, std::string key, std::string message,
                              std::vector<std::string> notes = {});

/// A value as the end of "expected ..., found": "the string 'high'", "a list", "null".
std::string found(const Value& value);

/// The keys of a map as text, for suggest().
std::vector<std::string> key_names(const Map& map);

}  // namespace ladon
