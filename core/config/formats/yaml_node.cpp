#include <yaml-cpp/binary.h>

#include <ladon/formats.h>
#include <ladon/yaml_node.h>

#include "core/config/formats/tree_builder.h"
#include "core/config/formats/yaml_scalar.h"
#include "core/text/text.h"

namespace ladon::detail {
namespace {

constexpr const char* string_tag = "tag:yaml.org,2002:str";
constexpr const char* binary_tag = "tag:yaml.org,2002:binary";

Value from_yaml_scalar(const YamlScalar& scalar) {
  if (scalar.tag == yaml_scalar::quoted_tag || scalar.tag == string_tag) return scalar.text;
  if (scalar.tag == binary_tag) {
    const std::vector<unsigned char> bytes = YAML::DecodeBase64(scalar.text);
    return Bytes{{bytes.begin(), bytes.end()}};
  }
  return scalar.text.empty() ? "" : yaml_scalar::read(scalar.text).value_or(scalar.text);
}

}  // namespace

YamlScalar to_yaml_scalar(const Value& value) {
  if (value.is_string())
    return {value.string(), yaml_scalar::read(value.string()) == value ? "" : std::string(yaml_scalar::quoted_tag)};
  if (value.kind() == Value::Kind::bytes) {
    const std::string& bytes = value.bytes().data;
    return {YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()), binary_tag};
  }
  return {std::string(text::trim(to_yaml(value)))};
}

struct YamlNodeBuilder::Tree : TreeBuilder {};

YamlNodeBuilder::YamlNodeBuilder() : tree_(std::make_unique<Tree>()) {}
YamlNodeBuilder::~YamlNodeBuilder() = default;

void YamlNodeBuilder::add_null() { tree_->add(nullptr); }

void YamlNodeBuilder::add_scalar(const YamlScalar& scalar) {
  const bool merges = tree_->expects_key() && scalar.text == "<<" && scalar.tag == yaml_scalar::plain_tag;
  tree_->add(from_yaml_scalar(scalar), merges ? TreeBuilder::Key::merge : TreeBuilder::Key::ordinary);
}

void YamlNodeBuilder::open(Value empty_container) { tree_->open(std::move(empty_container)); }
void YamlNodeBuilder::close() { tree_->add(tree_->close()); }
Value YamlNodeBuilder::take_root() { return tree_->take_root(); }

}  // namespace ladon::detail
