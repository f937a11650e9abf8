#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/sweep/report/stored_config.h"
#include "core/sweep/results/results.h"

namespace ladon {

/// The jobs that a report is about, from one run or many.
struct Report {
  Results results;
  Goal goal;
  std::string title;
  std::vector<std::string> conditions;  ///< The --where that its jobs have passed.
  std::uint64_t jobs_left_out = 0;      ///< The jobs that have begun and have not passed.
  bool is_live = false;                 ///< Whether a job or a sweep is still running.
  /// If the runs disagree on which job is best, this says how.
  std::string disagreement;
  std::vector<std::string> warnings;
  StoredConfigs configs;

  std::filesystem::path folder_of(const Results::Row& row) const;
  /// Null if the job has not started, or with a warning if its record cannot be read.
  const StoredConfig* config_of(const Results::Row& row);
};

/// Gives each job that is running or was stopped the step and the objective that it logged last. If no job has a result
/// yet, the objective is chosen from what they log.
void add_latest(Report& report);

}  // namespace ladon
