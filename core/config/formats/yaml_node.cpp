#include <yaml-cpp/yaml.h>

#include <ladon/formats.h>
#include <ladon/yaml_node.h>

#include "core/config/formats/tree_builder.h"
#include "core/config/formats/yaml_scalar.h"
#include "core/text/text.h"

namespace ladon {
namespace {

constexpr const char* string_tag = "tag:yaml.org,2002:str";
constexpr const char* binary_tag = "tag:yaml.org,2002:binary";

Value read_scalar(const YAML::Node& node) {
  if (node.Tag() == yaml_scalar::quoted_tag || node.Tag() == string_tag) return node.Scalar();
  if (node.Tag() == binary_tag) {
    const std::vector<unsigned char> bytes = YAML::DecodeBase64(node.Scalar());
    return Bytes{{bytes.begin(), bytes.end()}};
  }
  return node.Scalar().empty() ? "" : yaml_scalar::read(node.Scalar()).value_or(node.Scalar());
}

/// The builder's limit on nesting also ends a node that contains itself.
void read(const YAML::Node& node, TreeBuilder& builder) {
  if (node.IsScalar()) {
    const bool merges = builder.expects_key() && node.Scalar() == "<<" && node.Tag() == "?";
    return builder.add(read_scalar(node), merges ? TreeBuilder::Key::merge : TreeBuilder::Key::ordinary);
  }
  if (!node.IsSequence() && !node.IsMap()) return builder.add(nullptr);

  builder.open(node.IsMap() ? Value(Map()) : Value(List()));
  for (const auto& child : node) {
    if (node.IsMap()) read(child.first, builder);
    read(node.IsMap() ? child.second : static_cast<const YAML::Node&>(child), builder);
  }
  builder.add(builder.close());
}

}  // namespace

Value from_yaml_node(const YAML::Node& node) {
  TreeBuilder builder;
  if (node.IsDefined()) read(node, builder);
  return builder.take_root();
}

YAML::Node to_yaml_node(const Value& value) {
  YAML::Node node(value.is_map()    ? YAML::NodeType::Map
                  : value.is_list() ? YAML::NodeType::Sequence
                                    : YAML::NodeType::Null);
  if (value.is_map()) {
    for (const auto& [key, child] : value.map()) node.force_insert(to_yaml_node(key), to_yaml_node(child));
  } else if (value.is_list()) {
    for (const Value& element : value.list()) node.push_back(to_yaml_node(element));
  } else if (value.is_string()) {
    node = value.string();
    if (yaml_scalar::read(value.string()) != value) node.SetTag(yaml_scalar::quoted_tag);
  } else if (value.kind() == Value::Kind::bytes) {
    const std::string& bytes = value.bytes().data;
    node = YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    node.SetTag(binary_tag);
  } else if (!value.is_null()) {
    node = std::string(text::trim(to_yaml(value)));
  }
  return node;
}

}  // namespace ladon
