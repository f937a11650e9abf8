#pragma once

#include <optional>
#include <string>

namespace ladon {

/// The rank that a rank starter has given this process. A rank starter is a program such as torchrun, mpirun or srun,
/// which starts one copy of ladon for each rank of one job. It has nothing to do with a sweep's Launcher.
struct ExternalRank {
  /// "torchrun", "mpirun", "srun", or "RANK and WORLD_SIZE" when those were set by other means.
  std::string starter;
  int rank = 0;
  int size = 1;
  std::optional<int> local_rank;
  bool is_on_one_machine = false;  ///< Whether the starter says that all ranks are on this machine.
  std::string job_id;              ///< The starter's name for the job, the same in all ranks. It may be empty.

  std::string master_address;  ///< MASTER_ADDR; empty without one.
  int master_port = 0;         ///< The first port there that the starter does not use itself.
};

/// Reads the environment. The variables that SLURM gives a batch script do not count, nor does an srun of one SLURM
/// task, which may start its own ranks. Throws ConfigError for variables that make no sense.
std::optional<ExternalRank> find_external_rank();

/// Unsets the variables that find_external_rank reads, so that this process and its children are not taken for ranks.
void forget_external_rank();

}  // namespace ladon
