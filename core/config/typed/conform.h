#pragma once

#include <memory>
#include <string>

#include <ladon/type.h>
#include <ladon/value.h>

namespace ladon {

/// `value` as a node of `type`, converted as OmegaConf converts: "5" becomes 5 for an integer, and 5 becomes "5" for
/// a string. A null `type` takes anything. Throws ConfigError, at the value's origin and `key`, when it cannot be.
Value conform(Value value, const std::shared_ptr<const Type>& type, const std::string& key);

/// The name of a type as the middle of "expected ..., found".
std::string expectation(const Type& type);

/// Whether the C++ type of an integer can hold `integer`, which may be a big one.
bool is_in_range(const Value& integer, const Type& type);
/// The largest finite number that the C++ type of a real can hold.
double largest_real(const Type& type);

}  // namespace ladon
