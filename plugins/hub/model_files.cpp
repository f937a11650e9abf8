#include "plugins/hub/model_files.h"

#include <set>

#include <fmt/format.h>

#include <ladon/codec.h>
#include <ladon/formats.h>
#include <ladon/job.h>
#include <ladon/log.h>

namespace ladon::hub {

namespace fs = std::filesystem;

ModelFiles::ModelFiles(std::string name, const std::optional<std::string>& revision) : name_(std::move(name)) {
  if (fs::is_directory(name_)) {
    if (revision) throw Error(fmt::format("'{}' is a folder, which has no revision '{}'", name_, *revision));
  } else if (fs::exists(name_)) {
    throw Error(fmt::format("'{}' is a file; expected the model's folder", name_));
  } else if (Repository::is_valid_name(name_)) {
    hub_.emplace(Settings::from_environment(), name_, revision.value_or("main"));
  } else {
    throw Error(fmt::format("no model '{}': there is no such folder, and it is not a name on the hub", name_));
  }
}

std::optional<fs::path> ModelFiles::find(const std::string& file) {
  std::optional<fs::path> path = look_up(file);
  if (!path && hub_ && hub_->is_offline() && !hub_->is_known(file))
    log::warn(fmt::format("Going on without a file that the model may have: {}", hub_->explain_absence(file)));
  return path;
}

std::optional<fs::path> ModelFiles::look_up(const std::string& file) {
  std::optional<fs::path> path = hub_ ? hub_->find(file) : fs::path(name_) / file;
  if (!path || !fs::is_regular_file(*path)) return std::nullopt;
  if (!hub_) declare_data(*path);
  found_any_ = true;
  return path;
}

fs::path ModelFiles::get(const std::string& file) {
  const std::optional<fs::path> path = look_up(file);
  if (!path) report_absent(file);
  return *path;
}

std::vector<fs::path> ModelFiles::weights() {
  if (const auto whole = look_up("model.safetensors")) return {*whole};
  const auto index = look_up("model.safetensors.index.json");
  if (!index) report_absent("model.safetensors");

  std::set<std::string> names;
  for (const auto& [tensor, shard] : Config(load(*index))["weight_map"].items()) names.insert(shard.as<std::string>());
  std::vector<fs::path> shards;
  shards.reserve(names.size());
  for (const std::string& shard : names) shards.push_back(get(shard));
  return shards;
}

void ModelFiles::report_absent(const std::string& file) const {
  if (!hub_) {
    Diagnostic fault{.message = fmt::format("the folder '{}' has no {}", name_, file)};
    if (fs::exists(fs::path(name_) / "adapter_config.json")) {
      fault.notes = {"it is a LoRA adapter; the trainer's mode=merge adds one to its base, which gives a whole model"};
    }
    throw Error(std::move(fault));
  }
  if (found_any_) throw Error(hub_->explain_absence(file));
  throw Error(Diagnostic{.message = fmt::format("no model '{}'", name_),
                         .notes = {"there is no folder of that name", hub_->explain_absence(file)}});
}

}  // namespace ladon::hub
