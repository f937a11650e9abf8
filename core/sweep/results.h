#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/sweep/job_notes.h"
#include "core/sweep/record.h"

namespace ladon {

/// The jobs of a sweep with their swept values and their metrics.
struct Results {
  struct Row {
    JobEntry job;
    List values;  ///< One for each of `parameters`.
  };

  std::filesystem::path folder;
  std::uint64_t total = 0;  ///< Includes the jobs that have not begun, which have no row.
  std::vector<std::string> parameters;
  std::vector<std::string> fixed;    ///< The overrides that all jobs have.
  std::vector<std::string> metrics;  ///< The objective first.
  Objective objective;
  std::vector<Row> rows;  ///< Best first, then by number.
  JobNotes notes;         ///< Empty unless the jobs were not all made alike.

  /// Reads the jobs of a sweep, which may still be running.
  static Results of_sweep(const std::filesystem::path& folder, const SweepRecord& record);
  /// The results of a single job. Its overrides are the parameters.
  static Results of_job(const std::filesystem::path& folder, JobEntry job, const Goal& goal);

  /// Null unless a job has a number for the objective.
  const Row* best() const;
  std::uint64_t count(JobEntry::State state) const;
  /// "18 of 20 jobs done, 2 failed".
  std::string tally() const;
  /// The notes of one job, joined; empty if it has none.
  std::string note_of(JobNumber job) const;
  /// The names of the columns: job, status, the parameters, the metrics and folder. No two are the same.
  std::vector<std::string> columns() const;

  /// The table for a terminal, with at most `most_rows` rows.
  std::string table(std::size_t most_rows) const;
  /// The text of results.csv. It holds no time and no path outside the sweep, so equal sweeps give equal bytes.
  /// If there are notes, they are a last column.
  std::string csv() const;
  std::string json() const;
};

/// A swept value as text: a string as it is, and anything else as in an override.
std::string spell_value(const Value& value);

}  // namespace ladon
