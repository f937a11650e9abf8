#pragma once

#include "apps/runner/job/job_folder.h"
#include "apps/runner/job/job_settings.h"
#include "core/ranks/external_rank.h"

namespace ladon {

/// The first lines of a job's log: versions, the folder, the ranks with their devices, and SLURM's variables.
void log_start(const JobSettings& settings, const JobFolder& folder, const RankTopology& topology,
               const std::optional<ExternalRank>& external);

}  // namespace ladon
