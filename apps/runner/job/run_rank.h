#pragma once

#include <filesystem>

#include "apps/runner/job/job_settings.h"

namespace ladon {

/// What a rank knows as it starts, beside its config.
struct RankStart {
  std::filesystem::path folder;
  bool is_resumed = false;  ///< From a checkpoint or a program's own files, or after a failure.
  bool config_changed = false;
};

/// Runs one rank, from its config to the job's result. Rank 0 writes metrics.json and prints the metrics.
/// Throws Stopped after Job::stop.
void run_rank(const Composition& composition, const Runnable& runnable, const RankStart& start,
              const RankTopology& topology, const RankSlot& slot, Rendezvous rendezvous);

}  // namespace ladon
