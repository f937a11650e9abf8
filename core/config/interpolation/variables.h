#pragma once

// What a config takes from the environment. Any such value may be a secret.

#include <set>
#include <string>

#include <ladon/config.h>

#include "core/config/tree/place.h"

namespace ladon {

/// A quick test that is false only if named_variables would find nothing in `value`.
bool mentions_environment(const Value& value);

/// The environment variables that `${oc.env:...}` names in and below `node`, as it is written. A reference to a node
/// elsewhere is not followed, and a name that cannot be computed is left out.
std::set<std::string> named_variables(const Config& node);

/// A scope in which no value can come from the environment. resolve_leniently therefore leaves each value that depends
/// on a variable as it is written. A variable that is not set still gives its default.
detail::Scope without_environment(detail::Scope scope);

/// Replaces the values that the variables `names` now have in a message by `${oc.env:NAME}`. It also finds the start of
/// a long value that the message has cut off. A value of under four characters is too common to be told from other
/// text, and stays.
std::string hide_variables(const std::string& message, const std::set<std::string>& names);

}  // namespace ladon
