#pragma once

#include <optional>

#include "apps/runner/sweep/sweep_plan.h"
#include "core/process/signals.h"

namespace ladon {

/// Which job of a sweep a process runs, and how.
struct WorkOrder {
  JobNumber job = 0;
  std::optional<JobPlan> plan;  ///< Set if the parent process has already composed the job.
  JobQueue::Placement placement;
  bool hides_output = false;
};

/// Runs a job of a sweep unless it is done or pruned, and records how it went. It first waits for any other process
/// that is running the same job. Throws as run_job does, unless the job gets pruned.
void run_sweep_job(const SweepPlan& sweep, WorkOrder order);

/// Does the same in a child process, and returns its pid. The child leads a process group, lets `signals` through, and
/// dies with this process.
int fork_sweep_job(const SweepPlan& sweep, WorkOrder order, const HeldSignals& signals);

}  // namespace ladon
