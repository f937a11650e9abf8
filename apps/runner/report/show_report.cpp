#include "apps/runner/report/show_report.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <set>
#include <thread>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/report/live_page.h"
#include "apps/runner/report/read_runs.h"
#include "core/config/fail.h"
#include "core/sweep/report/page.h"
#include "core/sweep/results/result_tables.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_report_rows = 100;
constexpr const char* choose_objective = "choose with ladon.objective=METRIC, and ladon.direction=minimize or maximize";

/// Prints each warning once, however often the report is read.
class ReportWarnings {
 public:
  void print(const Report& report) {
    std::cout.flush();
    for (const std::string& warning : report.warnings) {
      if (printed_.insert(warning).second) std::cerr << "warning: " + warning + '\n';
    }
  }

 private:
  std::set<std::string> printed_;
};

void print_best(const Report& report, bool as_json) {
  const Results& results = report.results;
  if (!report.disagreement.empty()) fail({}, "no job is the best, since " + report.disagreement, {choose_objective});
  if (results.rows.empty() && report.jobs_left_out > 0)
    throw Error(fmt::format("none of the {} jobs fits --where", report.jobs_left_out));
  if (const auto on_front = std::ranges::count(results.rows, std::size_t{1}, &Results::Row::front); on_front > 1)
    fail({}, fmt::format("no job is the best, since {} are on the Pareto front", on_front), {choose_objective});
  const std::string& metric = results.objectives[0].metric;
  if (metric.empty() && !results.metrics.empty()) {
    fail({}, "nothing says which metric makes a job the best",
         {choose_objective, text::printable("their metrics: " + text::join(results.metrics, ", "))});
  }
  const Results::Row* best = results.best();
  if (best == nullptr) {
    throw Error(Diagnostic{.message = fmt::format("no job has a number for {}",
                                                  metric.empty() ? "any metric" : "'" + text::printable(metric) + "'"),
                           .notes = {results.tally()}});
  }
  const std::string folder = report.folder_of(*best).string();
  std::cout << (as_json ? to_json(folder) : folder + '\n');
}

void print_results(const Report& report, bool as_json) {
  const Results& results = report.results;
  if (as_json) {
    std::cout << results_json(results);
    return;
  }
  if (!results.rows.empty() || report.conditions.empty()) std::cout << results_table(results, most_report_rows);
  if (!report.conditions.empty())
    std::cout << fmt::format("--where keeps {} of {} jobs\n", results.rows.size(),
                             results.rows.size() + report.jobs_left_out);
}

/// Empty, with a warning, if no page may be written. The page of several folders goes to the working folder.
fs::path choose_page_file(const ReportQuery& query, Report& report) {
  const fs::path folder = query.folders.size() == 1 ? query.folders[0] : ".";
  fs::path file = query.folders.size() == 1 ? folder / page_file : page_file;
  if (eaccess(folder.c_str(), W_OK) != 0) {
    report.warnings.push_back(
        fmt::format("'{}' is read-only, so no report.html is written\n  for the page, {} that you can write to",
                    folder.string(), query.folders.size() == 1 ? "report a copy of the folder" : "work in a folder"));
  } else if (report.results.spans_folders && fs::exists(file) && !is_report_page(read_file(file))) {
    report.warnings.push_back(
        fmt::format("'{}' is not one of ladon's pages, so it is left alone\n"
                    "  for the page, move that file away",
                    file.string()));
  } else {
    return file;
  }
  return {};
}

void watch(const ReportQuery& query, const fs::path& file, ReportWarnings& warnings) {
  for (Refresh refresh;;) {
    std::this_thread::sleep_until(refresh.due());
    refresh.begin();
    Report report = read_runs(query);
    write_page(file, report, Updates::automatic);
    refresh.end();
    warnings.print(report);
    if (!report.is_live) return;
  }
}

}  // namespace

void show_report(const CommandLine& line) {
  const ReportQuery query{{line.folders.begin(), line.folders.end()}, line.conditions, line.overrides};
  Report report = read_runs(query);
  ReportWarnings warnings;
  if (line.best) {
    warnings.print(report);
    return print_best(report, line.wants_json());
  }
  if (!report.disagreement.empty())
    report.warnings.push_back(fmt::format("{}; the first counts here\n  {}", report.disagreement, choose_objective));
  print_results(report, line.wants_json());
  const fs::path file = choose_page_file(query, report);
  warnings.print(report);
  if (file.empty()) return;

  const fs::path& folder = report.results.folder;
  const bool is_sweep = !report.results.spans_folders && SweepRecord::is_in(folder);
  if (is_sweep) LivePage::remember(query);
  if (is_sweep && query.conditions.empty()) write_csv_files(report.results);
  const bool is_kept = line.watch || (is_sweep && RunFolder::is_taken(folder, RunFolder::Holder::sweep));
  write_page(file, report, is_kept ? Updates::automatic : Updates::none);
  warnings.print(report);
  if (!line.wants_json()) std::cout << fmt::format("Report: {}\n", file.string()) << std::flush;
  if (line.watch && report.is_live) watch(query, file, warnings);
}

}  // namespace ladon
