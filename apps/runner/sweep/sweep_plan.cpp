#include "apps/runner/sweep/sweep_plan.h"

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/command/command.h"
#include "apps/runner/job/check.h"
#include "apps/runner/job/folder_name.h"
#include "core/sweep/frozen_tree.h"
#include "core/sweep/params.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

/// shuffle([...]) gives another list each time that it is read, so its result is what a record keeps.
Lines lines_to_keep(const std::vector<Override>& overrides) {
  Lines lines;
  for (const Override& override : overrides) {
    const bool is_drawn = override.value() != nullptr && override.line().find("shuffle") != std::string::npos;
    lines.push_back(is_drawn ? override.prefix() + override.target() + "=" + std::get<Element>(override.term).text
                             : override.line());
  }
  return lines;
}

std::string absolute_or_empty(const fs::path& folder) { return folder.empty() ? "" : fs::absolute(folder).string(); }

/// A path as a config's value, in which `${` starts nothing.
std::string literal(const fs::path& path) { return text::replace_all(path.string(), "${", "\\${"); }

SweepSettings read_settings(const Config& node) {
  constexpr double longest = 1e9;
  const SweepSettings settings{node.get<bool>("fail_fast"), node.get<int>("retries"),
                               node.get<std::optional<double>>("timeout_s"), node.get<double>("grace_s")};
  const auto require = [&](bool holds, const char* key, std::string_view expected) {
    if (!holds)
      throw node[key].error(fmt::format("expected {}, found {}", expected, to_inline_yaml(node[key].value())));
  };
  require(settings.retries >= 0, "retries", "0 or more");
  require(settings.timeout_s.value_or(1) > 0 && settings.timeout_s < longest, "timeout_s", "seconds above 0, or null");
  require(settings.grace_s >= 0 && settings.grace_s < longest, "grace_s", "0 or more seconds");
  return settings;
}

}  // namespace

SweepRecord SweepPlan::draft(Composer& composer, const std::vector<Override>& overrides, Lines program, Lines command) {
  const Composition base = composer.compose_for_sweep(overrides);
  const std::vector<Override> params = sweep_params(base, overrides);
  std::random_device entropy;
  return {.program = std::move(program),
          .command = std::move(command),
          .cwd = fs::current_path().string(),
          .config_path = absolute_or_empty(composer.options().config_path),
          .config_name = composer.options().config_name,
          .config_dir = absolute_or_empty(composer.options().config_dir),
          .plugin_configs = {composer.options().plugin_configs.begin(), composer.options().plugin_configs.end()},
          .started_us = std::chrono::floor<std::chrono::microseconds>(base.scope.now.time_since_epoch()).count(),
          .seed = std::uniform_int_distribution<std::uint64_t>()(entropy),
          .overrides = lines_to_keep(overrides),
          .params = lines_to_keep(params),
          .swept = swept_keys(params)};
}

SweepPlan::SweepPlan(Composer& composer, SweepRecord record, Runnable runnable)
    : composer_(composer),
      record_(std::move(record)),
      runnable_(with_command(std::move(runnable), record_.command)),
      changes_(parse_overrides(record_.changes)) {
  std::vector<Override> overrides = parse_overrides(record_.overrides);
  std::ranges::copy_if(overrides, std::back_inserter(shared_), is_shared_setting);
  overrides.insert(overrides.end(), changes_.begin(), changes_.end());
  base_ = composer.compose_for_sweep(overrides);
  base_.scope.now = std::chrono::system_clock::time_point(std::chrono::microseconds(record_.started_us));
  settings_ = read_settings(base_.whole()["ladon.sweep"]);

  const std::vector<Override> params = parse_overrides(record_.params);
  if (base_.whole().get<std::string>("hydra.sweeper._target_").ends_with(".BasicSweeper")) {
    grid_.emplace(params, composer.repository(), record_.seed);
  } else {
    space_.emplace(params, composer.repository(), record_.seed);
  }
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

std::vector<SweepPlan::Sample> SweepPlan::sample(std::uint64_t most) const {
  std::vector<Sample> samples;
  if (grid_) {
    for (const JobNumber number : grid_->sample(most)) samples.push_back({number, grid_->job(number)});
  } else {
    for (const Point& point : space_->sample(most)) samples.push_back({samples.size(), space_->job(point)});
  }
  return samples;
}

std::vector<Override> SweepPlan::all_overrides(const Lines& own) const {
  std::vector<Override> all = shared_;
  std::ranges::move(parse_overrides(own), std::back_inserter(all));
  all.insert(all.end(), changes_.begin(), changes_.end());
  return all;
}

Composition SweepPlan::compose_job(JobNumber number, const Lines& overrides) const {
  Composition job = composer_.compose(all_overrides(overrides));
  job.scope.now = base_.scope.now;
  const Config own = job.whole()["ladon.sweep"];
  for (const auto& [name, shared] : base_.whole()["ladon.sweep"].items()) {
    if (own[name].written() == shared.written()) continue;
    throw own[name].error("this holds for the whole sweep, so a swept config cannot change it",
                          {fmt::format("set it on the command line, as in ladon.sweep.{}=...", name)});
  }
  job.set("hydra.job", Map{{"id", std::to_string(number)}, {"num", number}});
  return job;
}

void SweepPlan::check_job(const Composition& job) const {
  require_sound(job, runnable_);
  check_settings(job, runnable_);
  check_command(record_.command, job);
}

fs::path SweepPlan::folder_of(const Composition& job) const {
  // hydra.sweep.dir may depend on the job. Where it does not, the sweep's own folder stands for it.
  const bool is_shared = !folder_.empty() && job.whole().get<fs::path>("hydra.sweep.dir") == named_folder_;
  const fs::path top = is_shared ? folder_ : fs::absolute(folder_name(job, "hydra.sweep.dir"));
  return (top / folder_name(job, "hydra.sweep.subdir")).lexically_normal();
}

JobPlan SweepPlan::plan_job(JobEntry& entry) const {
  JobPlan plan{compose_job(entry.number, entry.overrides), record_.program};
  // Relative even if it lies outside, so that a copy of the sweep never writes into the original.
  if (entry.attempts == 0) entry.folder = folder_of(plan.composition).lexically_relative(folder_).string();
  plan.folder = (folder_ / entry.folder).lexically_normal();
  plan.resumes = entry.attempts > 0 && !changes_.empty();
  plan.keeps_files = entry.attempts > 0 && runnable_.is_foreign;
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

Goal read_goal(const Composition& composition) {
  const Config config = composition.whole();
  Goal goal{config.get<std::string>("ladon.objective", ""), config.get<std::string>("ladon.direction", "")};
  const std::optional<Config> named = composition.job().find("optimized_metric");
  if (!goal.objective.empty() || !named || named->written().is_missing()) return goal;
  try {
    if (named->value().is_string()) goal.objective = named->value().string();
  } catch (const ConfigError&) {
    return goal;  // It may need a value that only the jobs have.
  }
  return goal;
}

std::string job_line(JobNumber number, const Lines& overrides, bool as_json) {
  if (!as_json) return fmt::format("#{} : {}", number, text::join(overrides, " "));
  Lines quoted;
  for (const std::string& override : overrides) quoted.emplace_back(text::trim(to_json(override)));
  return fmt::format(R"({{"job": {}, "overrides": [{}]}})", number, text::join(quoted, ", "));
}

}  // namespace ladon
