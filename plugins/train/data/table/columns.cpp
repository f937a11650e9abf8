#include "plugins/train/data/table/columns.h"

#include <nlohmann/json.hpp>

#include <ladon/error.h>

namespace ladon::train::table {
namespace {

using Json = nlohmann::ordered_json;

Feature read_feature(const Json& json) {
  Feature feature{.name = json.at("name").get<std::string>()};
  if (json.contains("categories")) {
    feature.categories = Labels(json["categories"].get<Names>());
    return feature;
  }
  feature.scaling = {json.at("mean").get<double>(), json.at("scale").get<double>()};
  feature.fill = json.value("fill", feature.scaling.mean);
  // Release 0.1 wrote no `fill`, and kept the quotes of a name that followed a blank.
  if (const std::string& name = feature.name; !json.contains("fill") && name.starts_with('"') && name.ends_with('"')) {
    feature.name = name.substr(1, name.size() - 2);
  }
  return feature;
}

}  // namespace

std::size_t Columns::count_inputs() const {
  std::size_t count = 0;
  for (const Feature& feature : features) count += feature.is_categorical() ? feature.categories.names().size() : 1;
  return count;
}

std::string Columns::to_json() const {
  Json json{{"features", Json::array()}, {"target", target}, {"classes", classes.names()}};
  for (const Feature& feature : features) {
    Json& entry = json["features"].emplace_back(Json{{"name", feature.name}});
    if (feature.is_categorical()) {
      entry["categories"] = feature.categories.names();
    } else {
      entry.update({{"mean", feature.scaling.mean}, {"scale", feature.scaling.scale}, {"fill", feature.fill}});
    }
  }
  if (classes.names().empty()) {
    json.update({{"target_mean", target_scaling.mean}, {"target_scale", target_scaling.scale}});
  }
  return json.dump(2) + '\n';
}

Columns Columns::from_json(const std::string& json) {
  try {
    const Json root = Json::parse(json);
    Columns columns{.target = root.at("target").get<std::string>(),
                    .classes = Labels(root.at("classes").get<Names>()),
                    .target_scaling = {root.value("target_mean", 0.0), root.value("target_scale", 1.0)}};
    for (const Json& feature : root.at("features")) columns.features.push_back(read_feature(feature));
    return columns;
  } catch (const Json::exception& error) {
    throw Error(std::string("columns.json is malformed: ") + error.what());
  }
}

}  // namespace ladon::train::table
