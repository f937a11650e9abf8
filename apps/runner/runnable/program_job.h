#pragma once

#include <optional>
#include <string>
#include <vector>

#include <ladon/job.h>

#include "apps/runner/runnable/command_rows.h"
#include "apps/runner/runnable/runnable.h"
#include "core/job/program_result.h"
#include "core/process/job_command.h"

namespace ladon {

/// What happens around one rank of a job that is another program: a command or a script.
class ProgramJob {
 public:
  /// Rank 0 prepares the folder: it ends what a killed run has left, and writes `config` for LADON_CONFIG.
  ProgramJob(Job& job, const Runnable& runnable, const Config& config, Readers readers);

  /// Waits for the other ranks, and returns the variables that the program gets, as NAME=VALUE. Throws Stopped.
  std::vector<std::string> start();
  /// Call it often while the program runs.
  void poll();
  /// Throws Stopped, or Error with `failure` if the program has failed. Otherwise it waits for the other ranks.
  void end(const CommandEnd& end, const std::string& failure);
  /// What the program has written to metrics.json; nothing on the other ranks. Throws as ProgramResult::take does.
  Metrics result() const { return result_ ? result_->take() : Metrics(); }

 private:
  Job& job_;
  std::optional<ProgramResult> result_;
  std::optional<CommandRows> rows_;
};

}  // namespace ladon
