#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/sweep/record.h"
#include "core/sweep/results/job_notes.h"
#include "core/sweep/results/table.h"

namespace ladon {

/// The jobs of a sweep with their swept values and their metrics.
struct Results {
  /// What a job that has no result yet has logged last.
  struct Latest {
    double step = 0;
    std::optional<double> objective;  ///< The first, if there are several.
  };
  struct Row {
    JobEntry job;
    List values;            ///< One for each of `parameters`.
    std::size_t front = 0;  ///< With several objectives, 1 on the Pareto front and more behind it; see front_numbers.
    std::optional<Latest> latest;
    /// The jobs of a cohort were given the same replicates: those of one run, or one trial of a search that has none.
    std::size_t cohort = 0;
  };

  std::filesystem::path folder;
  std::uint64_t total = 0;  ///< Includes the jobs that have not begun, which have no row.
  std::vector<std::string> parameters;
  std::vector<std::string> replicates;   ///< The parameters whose values only repeat a setting; see Groups.
  std::vector<std::string> logarithmic;  ///< The parameters that a search draws on a log scale.
  std::vector<std::string> fixed;        ///< The overrides that all jobs have.
  std::vector<std::string> metrics;      ///< The objectives first.
  std::vector<Objective> objectives;     ///< At least one.
  std::vector<Row> rows;                 ///< Best first, then by number.
  JobNotes notes;                        ///< Empty unless the jobs were not all made alike.
  bool spans_folders = false;  ///< Whether the jobs are of several runs, so that their numbers do not tell them apart.

  /// Reads the jobs of a sweep, which may still be running.
  static Results of_sweep(const std::filesystem::path& folder, const SweepRecord& record);
  /// The results of a single job. Its overrides are the parameters.
  static Results of_job(const std::filesystem::path& folder, JobEntry job, const Goal& goal);

  /// Sets `metrics`, `objectives` and the rows' fronts from the rows, and sorts these.
  void rank(const Goal& goal);

  bool has_fronts() const { return objectives.size() > 1; }
  /// The name of the first objective that is not among `metrics`, or null.
  const std::string* absent_objective() const;
  /// Null unless a job has a number for the first objective.
  const Row* best() const;
  std::uint64_t count(JobEntry::State state) const;
  /// "18 of 20 jobs done, 2 failed".
  std::string tally() const;
  /// The notes of one job, joined; empty if it has none.
  std::string note_of(JobNumber job) const;
  /// The places in `metrics` of the `most` that a narrow table should show, ascending.
  std::vector<std::size_t> telling_metrics(std::size_t most) const;
  /// The names of the columns: job, status, the parameters, the metrics and folder. No two are the same.
  std::vector<std::string> columns() const;
};

}  // namespace ladon
