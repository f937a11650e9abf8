#pragma once

#include "apps/runner/job/job_folder.h"
#include "apps/runner/runnable.h"

namespace ladon {

/// Whether a job of one rank gets a process of its own, so that it cannot affect the next.
enum class Isolation : bool { none, own_process };

/// Runs the job on its ranks, in its folder, and prints its metrics. Throws if it fails, and Interrupted if a signal
/// stops it; with a process of its own, also if the signal came too late for that.
///
/// Under an outside launcher every process calls this. Rank 0's plan is the one that counts, and all end alike.
void run_job(JobPlan plan, const Runnable& runnable, Isolation isolation);

}  // namespace ladon
