#pragma once

#include <functional>
#include <string>
#include <vector>

#include <ladon/config.h>
#include <ladon/type.h>

#include "core/config/typed/collection.h"

/// How well a node fits a Type, judged without building anything. Reading a value and checking a config both ask here,
/// so they choose the same alternative of a variant and find the same repeats in a set.
namespace ladon {

/// Gives the interface of the target that a node names. It is empty where no objects are built.
using InterfaceLookup = std::function<std::string(const Config& node)>;

/// The index of the alternative that needs the fewest conversions, and of those the first. If none fits but only one
/// has the shape of the node's list or map, it is that one, since reading it gives the more exact error. Otherwise this
/// throws ConfigError.
std::size_t best_alternative(const Config& node, const Type& variant, const InterfaceLookup& lookup);

/// An error for each element of a set that equals an earlier one, or is NaN. Elements that cannot be read, and those
/// that only code can compare, are passed over.
std::vector<ConfigError> find_repeats(const Collection& set);

/// Throws the first fault of `node` as a value of the parameter, whose type must be set.
void check_fit(const Config& node, const Parameter& parameter, const InterfaceLookup& lookup);

/// The lookup that asks `builder`, which may be null.
InterfaceLookup lookup_in(Builder* builder);

/// The interface of the functions that return plain values.
const std::string& plain_interface();

}  // namespace ladon
