#pragma once

#include <cstdint>
#include <functional>

#include "apps/runner/sweep/sweep_plan.h"

/// Looking at a sweep without running it.
namespace ladon {

/// --dry-run: composes each job, and prints its line as it goes.
void list_sweep(const SweepPlan& sweep, bool as_json);
/// --check: throws one ConfigError with each fault and the jobs that have it. Returns how many jobs it has checked.
std::uint64_t check_sweep(const SweepPlan& sweep);
/// Adds which job it is to a ConfigError from `action`.
void in_job(const SweepPlan::Sample& job, const std::function<void()>& action);

}  // namespace ladon
