#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "plugins/launch/cluster.h"

namespace ladon::launch {

/// What sbatch has made of an array.
struct Submission {
  enum class Outcome : std::uint8_t {
    accepted,
    user_at_limit,    ///< The user may not have so many jobs in the queue (MaxSubmitJobs).
    cluster_is_full,  ///< The same for a limit that others' jobs count towards (GrpSubmitJobs, MaxJobCount).
    refused,          ///< SLURM does not grant what these jobs ask for.
    unreachable,      ///< Any other array would have failed too.
  };

  Outcome outcome = Outcome::accepted;
  std::string array;      ///< Its id.
  Cluster cluster;        ///< The one that has taken it.
  std::string complaint;  ///< What sbatch printed, if it failed.
};

/// Submits the `script` with sbatch's `arguments`. It does not wait for room in the queue, as sbatch itself would.
Submission run_sbatch(const Cluster& cluster, const std::vector<std::string>& arguments,
                      const std::filesystem::path& script);

}  // namespace ladon::launch
