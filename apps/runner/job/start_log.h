#pragma once

#include "apps/runner/job/job_folder.h"
#include "apps/runner/job/job_settings.h"

namespace ladon {

/// The first lines of a job's log: versions, the folder, the ranks with their devices, and SLURM's variables.
void log_start(const JobSettings& settings, const JobFolder& folder, const Crew& crew,
               const std::optional<Launch>& launch);

}  // namespace ladon
