#include "apps/runner/job/job_plan.h"

#include <algorithm>

#include <fmt/format.h>

#include "apps/runner/installation.h"
#include "core/compose/apply_override.h"
#include "core/config/fail.h"
#include "core/config/tree/edit.h"
#include "core/job/run_folder.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// A job that an older ladon has stored lacks the settings that have come since.
void add_new_settings(Value& stored, const Value& defaults) {
  if (!stored.is_map() || !defaults.is_map()) return;
  for (const auto& [name, fallback] : defaults.map()) {
    if (Value* known = stored.edit_map().find(name)) {
      add_new_settings(*known, fallback);
    } else {
      stored.edit_map().set(name, fallback);
    }
  }
}

}  // namespace

void JobPlan::apply(const Override& override) {
  apply_override(composition.root, override, composition.scope, [] { return std::vector<std::string>(); });
  composition.record({override});
  command.insert(std::ranges::find(command, "--"), override.line());
}

JobPlan plan_resume(const fs::path& folder, const std::vector<Override>& overrides, detail::Scope scope) {
  std::optional<JobRecord> record = JobRecord::read(folder);
  if (!record) {
    fail({}, fmt::format("'{}' is not the run folder of a job", folder.string()),
         {fs::exists(folder / "multirun.yaml") ? "it is a sweep's, but not one that ladon started"
                                               : "a job's folder has the file .ladon/job.yaml"});
  }
  if (!record->root.map().contains("ladon")) record->root.edit_map().set("ladon", Map());
  refuse_sweeps(overrides);
  scope.now = record->started;
  scope.has_old_env = VersionBase::of(record->root).is_1_1();
  JobPlan plan{{std::move(record->root), std::move(scope)}, std::move(record->command), fs::absolute(folder), true};
  add_new_settings(*plan.composition.root.edit_map().find("ladon"), Composer({}).repository().ladon_settings());
  plan.composition.set("ladon.share_dir", share_folder().string());
  const Value* choices = find_written(plan.composition.root, {"hydra", "runtime", "choices"});
  const Map groups = choices != nullptr && choices->is_map() ? choices->map() : Map();
  for (const Override& override : overrides) {
    if (groups.contains(override.target()) && (override.value() == nullptr || !override.value()->is_map())) {
      fail(override.origin,
           fmt::format("'{}' is a config group, and a run folder keeps only the composed config", override.key),
           {"override single values instead"});
    }
    if (override.key == "hydra.run.dir") fail(override.origin, "a job is resumed in the folder that --resume names");
    plan.apply(override);
  }
  return plan;
}

}  // namespace ladon
