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

/// --dry-run: composes each job, and prints its line as it goes.
void list_sweep(const SweepPlan& sweep, bool as_json);
/// --check: throws one ConfigError with each fault and the jobs that have it. Returns how many jobs it has checked.
std::uint64_t check_sweep(const SweepPlan& sweep);
/// Adds which job it is to a ConfigError from `action`.
void in_job(const SweepPlan::Sample& job, const std::function<void()>& action);

/// --report: prints the results of a sweep or a job, and writes report.html. `overrides` may choose another goal.
void show_report(const std::filesystem::path& folder, const std::vector<Override>& overrides, bool as_json);

}  // namespace ladon
