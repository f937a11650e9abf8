#pragma once

#include "apps/runner/job/job_folder.h"
#include "apps/runner/runnable/runnable.h"

namespace ladon {

/// Runs the job on its ranks, in its folder, and prints its metrics. Throws if it fails, and Interrupted if a signal
/// stops it.
///
/// Under an outside launcher every process calls this. Rank 0's plan is the one that counts, and all end alike.
void run_job(JobPlan plan, const Runnable& runnable);

}  // namespace ladon
