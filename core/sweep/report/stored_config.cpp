#include "core/sweep/report/stored_config.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "core/config/interpolation/lenient.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/path.h"
#include "core/config/tree/place.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// Not even a default is taken, since the variable may have been set for the job.
Value refuse_variable(const List&) { throw std::runtime_error("a report reads no environment variable"); }

/// A direct reference to the environment is not even tried, since thousands of exceptions take time.
bool needs_resolving(const Value& value) {
  if (value.is_list()) return std::ranges::any_of(value.list(), needs_resolving);
  if (value.is_map()) return std::ranges::any_of(value.map(), needs_resolving, &Map::Entry::value);
  return value.is_interpolation() && value.string().find("${oc.env:") == std::string::npos;
}

/// Unlike resolve_leniently, this copies only the maps that have references.
Value resolve_references(const detail::PlacePtr& place) {
  Value value = place->value;
  if (!value.is_map()) return needs_resolving(value) ? resolve_leniently(detail::Place::config(place)) : value;
  for (const auto& [key, child] : place->value.map()) {
    if (needs_resolving(child)) *value.edit_map().find(key) = resolve_references(detail::child_of(place, key, child));
  }
  return value;
}

Map chosen_options(const Value& root) {
  Map options;
  const Value* choices = find_written(root, {"hydra", "runtime", "choices"});
  if (choices == nullptr || !choices->is_map()) return options;
  for (const auto& [group, option] : choices->map()) {
    if (group.is_string() && !group.string().starts_with("hydra/")) options.set(group, option);
  }
  return options;
}

/// Composing has written the values of the variables in hydra.job.env_copy into hydra.job.env_set.
void hide_copied_variables(Value& root) {
  const Value* copied = find_written(root, {"hydra", "job", "env_copy"});
  const Value* set = find_written(root, {"hydra", "job", "env_set"});
  if (copied == nullptr || !copied->is_list() || copied->list().empty() || set == nullptr || !set->is_map()) return;
  Map variables = set->map();
  for (const Value& name : copied->list()) variables.set(name, fmt::format("${{oc.env:{}}}", python::str(name)));
  root.edit_map().find("hydra")->edit_map().find("job")->edit_map().set("env_set", std::move(variables));
}

}  // namespace

StoredConfig::StoredConfig(JobRecord record) : composition{std::move(record.root)} {
  hide_copied_variables(composition.root);
  composition.scope.now = record.started;
  composition.scope.resolvers = {{"oc.env", refuse_variable}, {"env", refuse_variable}};
  const Config job = composition.job();
  written = job.written();
  resolved = resolve_references(detail::Place::of(job));
  choices = chosen_options(composition.root);
  if (const auto mark = std::ranges::find(record.command, "--"); mark != record.command.end())
    command = text::shell_words({mark + 1, record.command.end()});
}

std::optional<Value> StoredConfig::find(const std::string& key) const {
  if (const Value* option = choices.map().find(key)) return *option;
  if (const Value* value = find_written(resolved, split_path(key))) return *value;
  if (key.starts_with("hydra/")) {
    const Value* option = find_written(composition.root, {"hydra", "runtime", "choices", key});
    return option != nullptr ? std::optional(*option) : std::nullopt;
  }
  const Value* setting = find_written(composition.root, split_path(key));
  if (setting == nullptr) return std::nullopt;
  return needs_resolving(*setting) ? resolve_references(detail::Place::of(composition.whole()[key])) : *setting;
}

std::string StoredConfig::log_name() const { return python::str(find("hydra.job.name").value_or("ladon")) + ".log"; }

const StoredConfig* StoredConfigs::read(const fs::path& folder) {
  const auto [place, is_new] = configs_.try_emplace(folder.string());
  if (is_new) {
    if (std::optional<JobRecord> record =
            JobRecord::read(folder, [&](const fs::path& file) { return yaml_.load(file); }))
      place->second.emplace(std::move(*record));
  }
  return place->second ? &*place->second : nullptr;
}

const StoredConfig* StoredConfigs::read(const fs::path& folder, std::vector<std::string>& warnings) try {
  return read(folder);
} catch (const Error& error) {
  warnings.push_back(fmt::format("cannot read the config of '{}'\n  {}", text::printable(folder), error.what()));
  return nullptr;
}

}  // namespace ladon
