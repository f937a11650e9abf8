#include "apps/runner/sweep/show_report.h"

#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include "apps/runner/job/job_folder.h"
#include "core/config/fail.h"
#include "core/job/metrics_files.h"
#include "core/sweep/report.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_report_rows = 100;

Results read_job(const fs::path& folder) {
  const std::optional<JobRecord> record = JobRecord::read(folder);
  if (!record) {
    fail({}, fmt::format("'{}' is not the folder of a sweep or a job", folder.string()),
         {fmt::format("it has neither {} nor .ladon/job.yaml", SweepRecord::file)});
  }
  JobEntry job{.state = JobEntry::State::done, .folder = ".", .attempts = 1, .metrics = read_metrics(folder)};
  if (!fs::exists(folder / results_file))
    job.state = RunFolder::is_taken(folder) ? JobEntry::State::running : JobEntry::State::stopped;
  const Composition composition{record->root};
  job.number = composition.whole().get<JobNumber>("hydra.job.num", 0);
  for (const Config& line : composition.whole()["hydra.overrides.task"].elements())
    job.overrides.push_back(line.written().string());
  return Results::of_job(folder, std::move(job), Goal::read(composition));
}

Results read_sweep(const fs::path& folder, const std::vector<Override>& overrides) {
  SweepRecord record = SweepRecord::read(folder);
  record.goal.change(overrides);
  Results results = Results::of_sweep(folder, record);
  const std::string& objective = results.objective.metric;
  const bool is_chosen = std::ranges::count(overrides, "ladon.objective", &Override::key) > 0;
  if (is_chosen && !results.metrics.empty() && results.metrics[0] != objective)
    fail({}, fmt::format("no job has the metric '{}'", objective),
         {suggest(objective, results.metrics, "their metrics")});
  write_file(folder / "results.csv", results.csv());
  return results;
}

}  // namespace

void show_report(const fs::path& folder, const std::vector<Override>& overrides, bool as_json) {
  const bool is_sweep = SweepRecord::is_in(folder);
  if (!is_sweep && !overrides.empty()) fail(overrides[0].origin, "only the report of a sweep takes overrides");
  const Results results = is_sweep ? read_sweep(folder, overrides) : read_job(folder);
  std::cout << (as_json ? results.json() : results.table(most_report_rows));
  write_file(folder / "report.html", report_page(results));
  if (!as_json) std::cout << fmt::format("Report: {}\n", (folder / "report.html").string());
}

}  // namespace ladon
