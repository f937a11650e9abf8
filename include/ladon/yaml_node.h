#pragma once

#include <memory>
#include <string>

#include <yaml-cpp/yaml.h>

#include <ladon/value.h>

// All that touches a YAML::Node is in this header, so it is compiled with the program's yaml-cpp, of whatever version.

namespace ladon {

namespace detail {

struct YamlScalar {
  std::string text;
  std::string tag;  ///< As yaml-cpp names it; empty for none.
};

/// `value` is neither null nor a container.
YamlScalar to_yaml_scalar(const Value& value);

/// Builds a Value from the parts of a node, in the order of a file. In a map, keys and values alternate.
class YamlNodeBuilder {
 public:
  YamlNodeBuilder();
  ~YamlNodeBuilder();

  void add_null();
  void add_scalar(const YamlScalar& scalar);
  /// Throws ConfigError past the limit on nesting, which also ends a node that contains itself.
  void open(Value empty_container);
  void close();
  Value take_root();

 private:
  struct Tree;
  std::unique_ptr<Tree> tree_;
};

inline void add_yaml_node(const YAML::Node& node, YamlNodeBuilder& builder) {
  if (node.IsScalar()) return builder.add_scalar({node.Scalar(), node.Tag()});
  if (!node.IsSequence() && !node.IsMap()) return builder.add_null();
  builder.open(node.IsMap() ? Value(Map()) : Value(List()));
  for (const auto& child : node) {
    if (node.IsMap()) add_yaml_node(child.first, builder);
    add_yaml_node(node.IsMap() ? child.second : static_cast<const YAML::Node&>(child), builder);
  }
  builder.close();
}

}  // namespace detail

/// Scalars are typed as in a config file, except that one which was loaded from quotes stays a string.
inline Value from_yaml_node(const YAML::Node& node) {
  detail::YamlNodeBuilder builder;
  if (node.IsDefined()) detail::add_yaml_node(node, builder);
  return builder.take_root();
}

/// A string that could be taken for another kind of value is marked as quoted, so from_yaml_node gives it back.
inline YAML::Node to_yaml_node(const Value& value) {
  YAML::Node node(value.is_map()    ? YAML::NodeType::Map
                  : value.is_list() ? YAML::NodeType::Sequence
                                    : YAML::NodeType::Null);
  if (value.is_map()) {
    for (const auto& [key, child] : value.map()) node.force_insert(to_yaml_node(key), to_yaml_node(child));
  } else if (value.is_list()) {
    for (const Value& element : value.list()) node.push_back(to_yaml_node(element));
  } else if (!value.is_null()) {
    const detail::YamlScalar scalar = detail::to_yaml_scalar(value);
    node = scalar.text;
    node.SetTag(scalar.tag);
  }
  return node;
}

}  // namespace ladon
