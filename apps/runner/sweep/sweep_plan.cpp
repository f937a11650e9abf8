#include "apps/runner/sweep/sweep_plan.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/idle_settings.h"
#include "apps/runner/job/check.h"
#include "apps/runner/job/folder_name.h"
#include "apps/runner/runnable/command.h"
#include "core/config/interpolation/lenient.h"
#include "core/sweep/frozen_tree.h"
#include "core/sweep/sources/grid.h"
#include "core/sweep/sources/params.h"
#include "core/sweep/sources/replicates.h"
#include "core/sweep/sources/search.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

/// A path as a config's value, escaped so that a `${` in it is no interpolation.
std::string literal(const fs::path& path) { return text::replace_all(path.string(), "${", "\\${"); }

}  // namespace

SweepPlan::SweepPlan(Composer& composer, SweepRecord record, std::shared_ptr<const Runnable> runnable)
    : composer_(composer),
      record_(std::move(record)),
      runnable_(with_command(std::move(runnable), record_.command)),
      changes_(parse_overrides(record_.changes)) {
  std::vector<Override> overrides = parse_overrides(record_.overrides);
  std::ranges::copy_if(overrides, std::back_inserter(shared_), is_shared_setting);
  overrides.insert(overrides.end(), changes_.begin(), changes_.end());
  base_ = composer.compose_for_sweep(overrides);
  base_.scope.now = std::chrono::system_clock::time_point(std::chrono::microseconds(record_.started_us));
  // A script's resolver may keep its first result, such as an id in the folder's name, and the jobs must share that.
  if (base_.scope.foreign) resolve_leniently(base_.whole()["hydra.sweep.dir"]);
  settings_ = SweepSettings::read(base_.whole()["ladon.sweep"]);

  const std::vector<Override> params = parse_overrides(record_.params);
  if (base_.whole().get<std::string>("hydra.sweeper._target_").ends_with(".BasicSweeper")) {
    source_ = std::make_shared<Grid>(params, composer.repository(), record_.seed, record_.growth);
  } else {
    source_ = std::make_shared<Search>(
        Space(params, composer.repository(), record_.seed, named_replicates(base_).value_or(Lines())), record_.seed,
        [registry = runnable_->registry()](const Config& node) { return registry->instantiate<Sweeper>(node); },
        composer.repository());
  }

  try {
    first_job_ = base_;
    source_->sample(1, [this](const JobEntry& first) {
      if (first.number == 0) first_job_ = compose_unchecked(first);
    });
  } catch (const ConfigError&) {  // NOLINT(bugprone-empty-catch): it comes again when the job is checked or run.
  }
  shared_settings_.emplace(base_, first_job_, *Catalog::of(*runnable_->registry()));
}

void SweepPlan::move_to(const fs::path& folder) {
  named_folder_ = base_.whole().get<fs::path>("hydra.sweep.dir");
  folder_ = folder;
  base_.set("hydra.sweep.dir", literal(folder));
}

void SweepPlan::freeze() {
  record_.tree = snapshot(composer_.repository());
  composer_.repository().freeze(record_.tree);
}

std::vector<Override> SweepPlan::all_overrides(const Lines& own) const {
  std::vector<Override> all = shared_;
  std::ranges::move(parse_overrides(own), std::back_inserter(all));
  all.insert(all.end(), changes_.begin(), changes_.end());
  return all;
}

Composition SweepPlan::compose_unchecked(const JobEntry& entry) const {
  Composition job = composer_.compose(all_overrides(entry.overrides));
  job.scope.now = base_.scope.now;
  job.set("hydra.job", Map{{"id", std::to_string(entry.number)}, {"num", entry.number}});
  return job;
}

Composition SweepPlan::compose_job(const JobEntry& entry) const {
  Composition job = compose_unchecked(entry);
  const auto [faults, warnings] = shared_settings_->compare(job);
  const bool is_resumed = composer_.options().frozen.has_value();
  if (!faults.empty() && !is_resumed) throw ConfigError(faults[0]);
  warn(faults);
  warn(warnings);
  return job;
}

Config SweepPlan::launcher_node(Composition job) const {
  if (!folder_.empty()) job.set("hydra.sweep.dir", literal(folder_));
  return job.whole()["hydra.launcher"];
}

Config SweepPlan::launcher_settings() const { return launcher_node(first_job_); }

std::optional<Config> SweepPlan::launcher_settings(const Composition& job) const {
  return shared_settings_->has_own_launcher_settings(job) ? std::optional(launcher_node(job)) : std::nullopt;
}

void SweepPlan::check_launcher_settings(const Composition& job) const {
  if (const std::optional<Config> own = launcher_settings(job)) runnable_->registry()->instantiate<Launcher>(*own);
}

void SweepPlan::note_idle_settings(const std::vector<Override>& overrides) const {
  warn(idle_overrides(base_, overrides));
  warn(idle_without_pruner(base_));
  warn(idle_in_sweep(launcher_settings(), base_.whole()["hydra.sweeper"], *Catalog::of(*runnable_->registry())));
}

void SweepPlan::warn(const std::vector<Diagnostic>& warnings) const {
  for (const Diagnostic& warning : warnings) composer_.repository().warn(warning);
}

void SweepPlan::check_job(const Composition& job) const {
  warn(idle_in_job(job, *runnable_));  // First, since a stray key may be the cause of a fault.
  runnable_->check_before_start(job);
  check_settings(job, *runnable_);
  check_launcher_settings(job);
}

fs::path SweepPlan::folder_of(const Composition& job) const {
  // hydra.sweep.dir may depend on the job. If it does not, the job goes below the folder that the sweep really has.
  const bool is_shared = !folder_.empty() && job.whole().get<fs::path>("hydra.sweep.dir") == named_folder_;
  const fs::path top = is_shared ? folder_ : fs::absolute(folder_name(job, "hydra.sweep.dir"));
  return (top / folder_name(job, "hydra.sweep.subdir")).lexically_normal();
}

JobPlan SweepPlan::plan_job(JobEntry& entry) const {
  JobPlan plan{compose_job(entry), record_.program};
  // The folder is kept relative even if it lies outside, so that a copied sweep never writes into the original.
  if (entry.attempts == 0) entry.folder = folder_of(plan.composition).lexically_relative(folder_).string();
  plan.folder = (folder_ / entry.folder).lexically_normal();
  plan.records_code = false;
  const bool goes_on = entry.attempts > 0 && !entry.starts_afresh;
  plan.resumes = goes_on && !changes_.empty();
  plan.keeps_files = goes_on && !runnable_->traits().uses_ladon_checkpoints;
  if (plan.composition.whole().get<fs::path>("hydra.sweep.dir") == named_folder_ &&
      fs::absolute(named_folder_ / "").lexically_normal() != folder_ / "")
    plan.composition.set("hydra.sweep.dir", literal(folder_));

  for (const Override& override : all_overrides(entry.overrides)) {
    if (override.key != "hydra.mode" && !override.key.starts_with("ladon.sweep."))
      plan.command.push_back(override.line());
  }
  plan.command.insert(plan.command.end(), {"hydra.mode=RUN", fmt::format("hydra.job={{id:{0},num:{0}}}", entry.number),
                                           "hydra.run.dir=" + Element::exactly(literal(plan.folder)).text});
  if (!record_.command.empty()) plan.command.emplace_back("--");
  plan.command.insert(plan.command.end(), record_.command.begin(), record_.command.end());
  return plan;
}

std::string job_line(JobNumber number, const Lines& overrides, bool as_json) {
  if (!as_json) return fmt::format("#{} : {}", number, text::join(overrides, " "));
  Lines quoted;
  for (const std::string& override : overrides) quoted.emplace_back(text::trim(to_json(override)));
  return fmt::format(R"({{"job": {}, "overrides": [{}]}})", number, text::join(quoted, ", "));
}

}  // namespace ladon
