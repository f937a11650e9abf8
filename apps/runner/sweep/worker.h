#pragma once

#include <optional>

#include "apps/runner/sweep/sweep_plan.h"

namespace ladon {

/// How this process runs the one job that it exists for.
struct WorkOrder {
  JobNumber job = 0;
  std::optional<JobPlan> plan;  ///< If the parent has composed it.
  JobQueue::Placement placement;
  bool hides_output = false;
};

/// Runs a job of a sweep unless it is done, and records how it went. It first waits for any other process that is
/// running the same job. Throws as run_job does.
void work(const SweepPlan& sweep, WorkOrder order);

/// The error of a job that is overdue.
std::string past_time_limit(const JobEntry& job);

}  // namespace ladon
