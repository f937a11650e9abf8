#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "apps/runner/sweep/sweep_plan.h"

namespace ladon {

// Each that runs jobs throws Error if any failed, and Interrupted after a signal.

/// Checks a sample of the jobs, takes the folder, and runs all.
void start_sweep(SweepPlan& sweep);

/// What --resume is given beside the folder.
struct Resumption {
  std::vector<Override> overrides;
  std::vector<std::string> command;  ///< Empty to keep the sweep's.
  std::optional<std::string> job;    ///< To run only that one, in this process.
};

struct SweptJob {
  std::filesystem::path sweep;
  JobNumber number;
};
/// The job that has this run folder, if a sweep above it is still waiting for that job.
std::optional<SweptJob> find_unfinished_job(const std::filesystem::path& folder);

/// Runs the jobs that are not done in the `named` folder. `options` has what the program brings to a composer.
void resume_sweep(const std::filesystem::path& named, const Resumption& resumption, Composer::Options options,
                  const Runnable& runnable);

}  // namespace ladon
