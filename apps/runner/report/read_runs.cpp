#include "apps/runner/report/read_runs.h"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/job/job_status.h"
#include "core/job/metrics_files.h"
#include "core/job/run_folder.h"
#include "core/sweep/report/filter.h"
#include "core/sweep/report/merge.h"
#include "core/sweep/report/run_search.h"
#include "core/sweep/sources/replicates.h"
#include "core/sweep/swept_job.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using State = JobEntry::State;

/// Release 0.1 kept no status. Its log ends with the error of a job that failed, and only a command's job can have both
/// failed and left metrics.
JobStatus infer_status(const fs::path& folder, const StoredConfig& config) {
  constexpr std::string_view error_mark = "][ERROR] - ";
  const bool has_metrics = fs::exists(folder / results_file);
  const fs::path log = folder / config.log_name();
  if (fs::exists(log) && (!has_metrics || !config.command.empty())) {
    const std::string lines = read_file(log);
    const std::size_t mark = lines.rfind(error_mark);
    const std::string error(mark != std::string::npos ? text::trim(lines.substr(mark + error_mark.size())) : "");
    if (!error.empty() && !text::is_one_of('\n', error) && !error.starts_with("stopped by"))
      return {JobStatus::State::failed, error};
  }
  return {has_metrics ? JobStatus::State::done : JobStatus::State::unfinished};
}

/// A job that ran past its time limit, was killed or was pruned has not recorded that in its folder, but its sweep has.
void add_sweeps_verdict(const fs::path& folder, JobEntry& job) {
  const std::optional<SweptJob> swept = find_unfinished_job(folder);
  if (!swept) return;
  for_each_job(swept->sweep, [&](const JobEntry& entry) {
    if (entry.number != swept->number || (entry.state != State::failed && entry.state != State::pruned)) return;
    job.state = entry.state;
    job.error = entry.error;
    job.pruning = entry.pruning;
  });
}

JobEntry read_outcome(const fs::path& folder, const StoredConfig& config) {
  JobEntry job{.state = State::running, .folder = ".", .attempts = 1};
  const bool is_running = RunFolder::is_taken(folder);
  std::optional<JobStatus> status = JobStatus::read(folder);
  if (!status) status = is_running ? JobStatus() : infer_status(folder, config);
  if (status->state == JobStatus::State::done) {
    job.state = State::done;
    job.metrics = read_metrics(folder);
  } else if (status->state == JobStatus::State::failed) {
    job.state = State::failed;
    job.error = status->error;
  } else if (!is_running) {
    job.state = State::stopped;
    add_sweeps_verdict(folder, job);
  }
  return job;
}

Run read_job(const fs::path& folder, StoredConfigs& configs) {
  const StoredConfig* config = configs.read(folder);
  if (config == nullptr) fail({}, "its .ladon/job.yaml has just been removed");
  const Config whole = config->composition.whole();
  JobEntry job = read_outcome(folder, *config);
  job.number = whole.get<JobNumber>("hydra.job.num", 0);
  for (const Config& line : whole["hydra.overrides.task"].elements()) job.overrides.push_back(line.written().string());
  const Goal goal = Goal::read(config->composition);
  return {Results::of_job(folder, std::move(job), goal), goal};
}

Run read_sweep(const fs::path& folder) {
  const SweepRecord record = SweepRecord::read(folder);
  return {Results::of_sweep(folder, record), record.goal, true};
}

/// Without a slash at its end, so that the folder has one name in all that is kept by name.
fs::path plain_name(const fs::path& folder) {
  const fs::path normal = folder.lexically_normal();
  return normal.has_filename() || !normal.has_relative_path() ? normal : normal.parent_path();
}

std::vector<Run> read_each(const std::vector<fs::path>& folders, Report& report) {
  std::vector<Diagnostic> faults;
  std::vector<Run> runs;
  for (const fs::path& folder : find_runs(folders, faults)) {
    try {
      const bool is_sweep = SweepRecord::is_in(folder);
      // The lock comes first, so that a sweep that ends meanwhile is not taken for over with jobs still running.
      report.is_live |= is_sweep && RunFolder::is_taken(folder, RunFolder::Holder::sweep);
      runs.push_back(is_sweep ? read_sweep(folder) : read_job(folder, report.configs));
    } catch (const std::exception& error) {
      faults.push_back({.message = fmt::format("cannot read '{}'", text::printable(folder)),
                        .notes = text::split(error.what(), '\n')});
    }
  }
  if (runs.empty() && faults.size() == 1) throw ConfigError(faults[0]);
  if (runs.empty()) {
    std::vector<std::string> notes;
    for (const Diagnostic& fault : faults) std::ranges::move(text::split(fault.str(), '\n'), std::back_inserter(notes));
    fail({}, "no folder has a sweep or a job that can be read", std::move(notes));
  }
  for (const Diagnostic& fault : faults) report.warnings.push_back(fault.str());
  return runs;
}

/// Ranks the jobs, under the goal and the replicate keys that the overrides may choose.
void rank_as_asked(Report& report, std::vector<Override> overrides) {
  Results& results = report.results;
  for (const Override& override : overrides) {
    if (override.key == replicates_setting) results.replicates = replicates_in(override, results.parameters);
  }
  std::erase_if(overrides, [](const Override& override) { return override.key == replicates_setting; });
  report.goal.change(overrides);
  results.rank(report.goal);
  if (std::ranges::count(overrides, "ladon.objective", &Override::key) == 0) return;
  report.disagreement.clear();
  if (const std::string* absent = results.absent_objective(); absent != nullptr && !results.metrics.empty())
    fail({}, fmt::format("no job has the metric '{}'", *absent), {suggest(*absent, results.metrics, "their metrics")});
}

std::string title_of(const std::vector<fs::path>& folders) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> names;
  for (const fs::path& named : std::span(folders).first(std::min(folders.size(), most_named))) {
    const fs::path folder = plain_name(fs::absolute(named));
    const fs::path nearby = folder.lexically_proximate(fs::current_path());
    names.push_back((nearby.string().starts_with('.') ? folder : nearby).string());
  }
  return text::join(names, ", ") +
         (folders.size() > most_named ? fmt::format(" and {} more", folders.size() - most_named) : "");
}

}  // namespace

Report read_runs(const ReportQuery& query) {
  const std::vector<Condition> conditions(query.conditions.begin(), query.conditions.end());
  const std::vector<Override> overrides = parse_overrides(query.overrides);
  std::vector<fs::path> folders;
  std::ranges::transform(query.folders, std::back_inserter(folders), plain_name);

  Report report{.title = title_of(folders)};
  std::vector<Run> runs = read_each(folders, report);
  if (folders.size() == 1 && runs[0].results.folder == folders[0]) {
    report.results = std::move(runs[0].results);
    report.goal = runs[0].goal;
  } else {
    merge_runs(std::move(runs), report);
  }
  report.is_live |= report.results.count(State::running) + report.results.count(State::queued) > 0;
  rank_as_asked(report, overrides);
  keep_jobs_where(report, conditions);
  add_latest(report);
  return report;
}

}  // namespace ladon
