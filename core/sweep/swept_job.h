#pragma once

#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "core/sweep/record.h"

// The way from a run folder to the sweep that has a job there.

namespace ladon {

/// The jobs that have this run folder, each with the folder of its sweep above it. The nearest sweep comes first.
std::vector<std::pair<std::filesystem::path, JobEntry>> find_jobs_in(const std::filesystem::path& folder);

struct SweptJob {
  std::filesystem::path sweep;
  JobNumber number;
  bool is_pruned = false;  ///< Then the sweep has done with it, and it can go on only as a job of its own.
};
/// The job that has this run folder, if a sweep above it is still waiting for that job.
std::optional<SweptJob> find_unfinished_job(const std::filesystem::path& folder);

}  // namespace ladon
