#pragma once

#include <functional>

#include "apps/runner/sweep/sweep_plan.h"

/// Looking at a sweep without running it.
namespace ladon {

/// --dry-run: composes each job, and prints its line as it goes.
void list_sweep(SweepPlan& sweep, bool as_json);
/// --check: throws one ConfigError with each fault and the jobs that have it. Otherwise prints how many were checked.
void check_sweep(const SweepPlan& sweep);
/// Runs `action`, and adds the job's number and overrides to any ConfigError that it throws.
void in_job(const JobEntry& job, const std::function<void()>& action);

}  // namespace ladon
