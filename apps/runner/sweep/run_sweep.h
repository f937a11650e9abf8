#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "apps/runner/sweep/sweep_plan.h"

namespace ladon {

/// Checks a sample of the jobs, takes the folder, and runs every job. Throws Error if a job has failed, and Interrupted
/// after a stop signal.
void start_sweep(SweepPlan& sweep);

/// What --resume is given beside the folder.
struct Resumption {
  std::vector<Override> overrides;
  std::vector<std::string> command;  ///< Empty to keep the sweep's.
  std::optional<std::string> job;    ///< From --job: the only job to run, in this process.
  std::optional<std::string> rerun;  ///< From --rerun: jobs to run again from the start.
  bool names_job_folder = false;     ///< Whether the user has named `job` by its folder, which no launcher does.
};

/// Runs the jobs that are not done in the `named` folder, and throws as start_sweep does. `options` has the
/// program's own extensions and plugins; the record gives the rest.
void resume_sweep(const std::filesystem::path& named, const Resumption& resumption, Composer::Options options,
                  const std::shared_ptr<const Runnable>& runnable);

}  // namespace ladon
