#pragma once

#include <string>

#include <ladon/value.h>

namespace ladon::binding {

/// The value in Python's pickle format. Unlike JSON, that keeps the types of keys, and bytes. Strings are left encoded,
/// so that the reader decides about those that are not UTF-8, such as some paths.
std::string to_pickle(const Value& value);

}  // namespace ladon::binding
