#pragma once

#include "apps/runner/job/job_folder.h"
#include "apps/runner/runnable/runnable.h"

namespace ladon {

/// Runs the job on its ranks, in its folder, and prints its metrics. Throws if it fails, and Interrupted if a signal
/// stops it.
///
/// Under a rank starter every process calls this. Only rank 0's plan counts, and all return or throw alike.
void run_job(JobPlan plan, const Runnable& runnable);

}  // namespace ladon
