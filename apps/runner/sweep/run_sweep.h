#pragma once

#include <string>
#include <vector>

#include "apps/runner/job/run_job.h"
#include "core/sweep/grid.h"

namespace ladon {

/// A sweep that has been composed, and none of whose jobs has.
class SweepPlan {
 public:
  /// `base` is from Composer::compose_for_sweep. Throws ConfigError.
  SweepPlan(Composer& composer, Composition base, const std::vector<Override>& overrides);

  /// --dry-run: composes each job, and prints its line as it goes.
  void list(bool as_json);

  /// Composes and checks every job, then runs them in turn, each in a process of its own. `command` is the command
  /// line without its overrides. A job that fails is reported and the rest go on; then it throws Error.
  void run(const Runnable& runnable, const std::vector<std::string>& command);

 private:
  Composition compose_job(std::uint64_t number);
  JobPlan plan_job(std::uint64_t number, const std::filesystem::path& sweep_folder, std::vector<std::string> command);

  Composer& composer_;
  Composition base_;
  Grid grid_;
};

/// A job's line in the output of --dry-run.
std::string job_line(std::uint64_t number, const std::vector<std::string>& overrides, bool as_json);

}  // namespace ladon
