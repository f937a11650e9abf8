#pragma once

#include <ladon/value.h>

namespace YAML {
class Node;
}

namespace ladon {

/// Scalars are typed as in a config file, except that one which was loaded from quotes stays a string.
Value from_yaml_node(const YAML::Node& node);
/// A string that could be taken for another kind of value is marked as quoted, so from_yaml_node gives it back.
YAML::Node to_yaml_node(const Value& value);

}  // namespace ladon
