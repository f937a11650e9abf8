#include "apps/runner/sweep/show_report.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include "apps/runner/job/job_folder.h"
#include "apps/runner/sweep/run_sweep.h"
#include "core/config/fail.h"
#include "core/job/job_status.h"
#include "core/job/metrics_files.h"
#include "core/sweep/replicates.h"
#include "core/sweep/report.h"
#include "core/sweep/result_tables.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using State = JobEntry::State;

constexpr std::size_t most_report_rows = 100;

/// Release 0.1 kept no status. Its log ends with the error of a job that failed, and only a command's job can have both
/// failed and left metrics.
JobStatus infer_status(const fs::path& folder, const JobRecord& record) {
  constexpr std::string_view error_mark = "][ERROR] - ";
  const bool has_metrics = fs::exists(folder / results_file);
  const fs::path log = folder / (Composition{record.root}.whole().get<std::string>("hydra.job.name") + ".log");
  if (fs::exists(log) && (!has_metrics || std::ranges::count(record.command, "--") > 0)) {
    const std::string lines = read_file(log);
    const std::size_t mark = lines.rfind(error_mark);
    const std::string error(mark != std::string::npos ? text::trim(lines.substr(mark + error_mark.size())) : "");
    if (!error.empty() && !text::is_one_of('\n', error) && !error.starts_with("stopped by"))
      return {JobStatus::State::failed, error};
  }
  return {has_metrics ? JobStatus::State::done : JobStatus::State::unfinished};
}

/// A job that ran past its time limit or was killed has recorded no failure itself, but its sweep has.
void add_sweeps_verdict(const fs::path& folder, JobEntry& job) {
  const std::optional<SweptJob> swept = find_unfinished_job(folder);
  if (!swept) return;
  for_each_job(swept->sweep, [&](const JobEntry& entry) {
    if (entry.number != swept->number || entry.state != State::failed) return;
    job.state = entry.state;
    job.error = entry.error;
  });
}

JobEntry read_outcome(const fs::path& folder, const JobRecord& record) {
  JobEntry job{.state = State::running, .folder = ".", .attempts = 1};
  const bool is_running = RunFolder::is_taken(folder);
  std::optional<JobStatus> status = JobStatus::read(folder);
  if (!status) status = is_running ? JobStatus() : infer_status(folder, record);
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

Results read_job(const fs::path& folder) {
  const std::optional<JobRecord> record = JobRecord::read(folder);
  if (!record) {
    fail({}, fmt::format("'{}' is not the folder of a sweep or a job", folder.string()),
         {fmt::format("it has neither {} nor .ladon/job.yaml", SweepRecord::file)});
  }
  JobEntry job = read_outcome(folder, *record);
  const Composition composition{record->root};
  job.number = composition.whole().get<JobNumber>("hydra.job.num", 0);
  for (const Config& line : composition.whole()["hydra.overrides.task"].elements())
    job.overrides.push_back(line.written().string());
  return Results::of_job(folder, std::move(job), Goal::read(composition));
}

Results read_sweep(const fs::path& folder, std::vector<Override> overrides) {
  SweepRecord record = SweepRecord::read(folder);
  for (const Override& override : overrides) {
    if (override.key == replicates_setting) record.replicates = replicates_in(override, record.swept);
  }
  std::erase_if(overrides, [](const Override& override) { return override.key == replicates_setting; });
  record.goal.change(overrides);
  Results results = Results::of_sweep(folder, record);
  const bool is_chosen = std::ranges::count(overrides, "ladon.objective", &Override::key) > 0;
  if (const std::string* absent = results.absent_objective();
      is_chosen && !results.metrics.empty() && absent != nullptr)
    fail({}, fmt::format("no job has the metric '{}'", *absent), {suggest(*absent, results.metrics, "their metrics")});
  return results;
}

}  // namespace

void show_report(const fs::path& folder, const std::vector<Override>& overrides, bool as_json) {
  const bool is_sweep = SweepRecord::is_in(folder);
  if (!is_sweep && !overrides.empty()) fail(overrides[0].origin, "only the report of a sweep takes overrides");
  const Results results = is_sweep ? read_sweep(folder, overrides) : read_job(folder);
  std::cout << (as_json ? results_json(results) : results_table(results, most_report_rows));
  if (eaccess(folder.c_str(), W_OK) != 0) {
    std::cout.flush();
    std::cerr << fmt::format("warning: '{}' is read-only, so no report.html is written\n", folder.string())
              << "  for the page, report a copy of the folder that you can write to\n";
    return;
  }
  if (is_sweep) write_csv_files(results);
  write_file(folder / "report.html", report_page(results));
  if (!as_json) std::cout << fmt::format("Report: {}\n", (folder / "report.html").string());
}

}  // namespace ladon
