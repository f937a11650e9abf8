#pragma once

#include <optional>
#include <string>

namespace ladon {

/// This process's place among those that an outside launcher has started.
struct Launch {
  std::string name;  ///< "torchrun", "mpirun", "srun", or "RANK and WORLD_SIZE" when those were set by other means.
  int rank = 0;
  int size = 1;
  std::optional<int> local_rank;
  bool is_on_one_machine = false;  ///< False also where the launcher does not say.
  std::string job_id;              ///< The same in all ranks of this launch. It may be empty.

  std::string master_address;  ///< MASTER_ADDR; empty without one.
  int master_port = 0;         ///< The first port there that the launcher does not use itself.
};

/// Reads the environment. The variables that SLURM gives a batch script do not count, nor does an srun of one task,
/// which may start its own ranks. Throws ConfigError for variables that make no sense.
std::optional<Launch> find_launcher();

/// Unsets the variables that find_launcher goes by, so that this process and its children are not taken for ranks.
void forget_launcher();

}  // namespace ladon
