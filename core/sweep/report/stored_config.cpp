#include "core/sweep/report/stored_config.h"

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include <fmt/format.h>

#include "core/config/interpolation/evaluator.h"
#include "core/config/interpolation/lenient.h"
#include "core/config/interpolation/variables.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/any_node.h"
#include "core/config/tree/path.h"
#include "core/config/tree/place.h"
#include "core/job/command_script.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// Not even a default is taken, since the variable may have been set for the job.
Value refuse_variable(const List&) { throw std::runtime_error("a report reads no environment variable"); }

/// Whether a value plainly leads to `oc.env`, itself or through a few absolute keys. Resolving it would fail anyway,
/// but thousands of exceptions take time.
bool leads_to_environment(const Value& value, const Value& root, int most_steps) {
  if (!value.is_string() || most_steps == 0) return false;
  const std::string_view content = value.string();
  for (std::size_t at = content.find("${"); at != std::string_view::npos; at = content.find("${", at + 1)) {
    const std::string_view inside = content.substr(at + 2, content.find('}', at) - at - 2);
    if (inside.starts_with("oc.env:")) return true;
    const Value* target = inside.starts_with('.') ? nullptr : find_written(root, split_path(inside));
    if (target != nullptr && leads_to_environment(*target, root, most_steps - 1)) return true;
  }
  return false;
}

/// As resolve_leniently, but it copies only the maps that have references, and goes on past a fault without forgetting
/// what it has computed.
class ReferenceResolver {
 public:
  explicit ReferenceResolver(const Value& root) : root_(root), reads_environment_(mentions_environment(root)) {}

  Value resolve(const Config& node) && { return resolve_place(evaluator_.enter(detail::Place::of(node))); }

 private:
  Value resolve_place(const detail::PlacePtr& place) {
    if (place->value.is_list()) return resolve_leniently(detail::Place::config(place));
    if (!place->value.is_map()) return resolve_reference(place);
    Value resolved = place->value;
    for (const auto& [key, child] : place->value.map()) {
      if (has_interpolation(child)) *resolved.edit_map().find(key) = resolve_place(evaluator_.child(place, key, child));
    }
    return resolved;
  }

  Value resolve_reference(const detail::PlacePtr& place) try {
    constexpr int most_steps = 4;
    if (reads_environment_ && leads_to_environment(place->value, root_, most_steps)) return place->value;
    return evaluator_.resolve(place);
  } catch (const interpolation::MissingValue&) {
    return "???";
  } catch (const ConfigError&) {
    return place->value;
  }

  const Value& root_;
  bool reads_environment_;
  interpolation::Evaluator evaluator_;
};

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
  resolved = ReferenceResolver(written).resolve(job);
  choices = chosen_options(composition.root);
  command = text::shell_words(command_words(record.command));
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
  return has_interpolation(*setting) ? ReferenceResolver(composition.root).resolve(composition.whole()[key]) : *setting;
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
