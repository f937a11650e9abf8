#include "plugins/train/data/build_data.h"

#include <algorithm>
#include <optional>
#include <vector>

#include <ladon/formats.h>

namespace ladon::train {
namespace {

constexpr const char* name_alias = "pretrained_model_name_or_path";

/// The arguments with which a tokenizer opens the files of the model that `node` names.
Map source_of(const Map& node) {
  Map source;
  const auto copy = [&](const char* key, const Value* value) {
    if (value != nullptr && !value->is_null()) source.set(key, *value);
  };
  const Value* by_position = node.find("_args_");
  const List arguments = by_position != nullptr && by_position->is_list() ? by_position->list() : List();
  copy("name", arguments.empty() ? node.find("name") : arguments.data());
  copy("name", node.find(name_alias));
  copy("revision", arguments.size() < 2 ? node.find("revision") : &arguments[1]);
  return source;
}

/// Adds the source of each different pretrained model in or below `node`.
void find_pretrained(const Value& node, List& sources) {
  if (node.is_list()) {
    for (const Value& element : node.list()) find_pretrained(element, sources);
  }
  if (!node.is_map()) return;
  const Value* target = node.map().find("_target_");
  if ((target != nullptr && *target == Value("ladon.lm.FineTune")) || node.map().find(name_alias) != nullptr) {
    const Value source = source_of(node.map());
    if (source.map().find("name") != nullptr && std::ranges::count(sources, source) == 0) sources.push_back(source);
  }
  for (const auto& [key, child] : node.map()) find_pretrained(child, sources);
}

bool names_the_networks_tokenizer(const Config& data) {
  const std::optional<Config> name = data.find("tokenizer.name");
  return name && name->written().is_string() && name->written().string().starts_with("${oc.select:network.name,");
}

}  // namespace

std::shared_ptr<Data> build_data(Job& job) {
  Config data = job.config()["data"].follow();
  if (!names_the_networks_tokenizer(data)) return job.instantiate<Data>("data");
  List sources;
  find_pretrained(job.config()["network"].resolved(), sources);
  if (sources.size() > 1 && !job.config().contains("network.name")) {
    throw job.config()["network"].error("has several pretrained models: " + to_inline_yaml(sources),
                                        {"data.tokenizer.name says whose tokenizer the data gets"});
  }
  if (sources.size() != 1) return job.instantiate<Data>("data");

  const bool takes_revision = data.get<std::string>("tokenizer._target_", "") == "ladon.lm.PretrainedTokenizer";
  const Map& source = sources[0].map();
  data.set_struct(false);
  data.set_read_only(false);
  data.set("tokenizer.name", *source.find("name"));
  if (const Value* revision = source.find("revision"); revision != nullptr && takes_revision) {
    if (!data.contains("tokenizer.revision")) data.set("tokenizer.revision", *revision);
  }
  return job.instantiate<Data>(data);
}

}  // namespace ladon::train
