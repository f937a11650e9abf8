#include "core/ranks/outside_launcher.h"

#include <array>
#include <cstdlib>
#include <limits>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// The variables of one launcher.
struct Convention {
  const char* name;
  const char* rank;
  const char* size;
  const char* local_rank;
  const char* local_size;
  const char* mark;  ///< One more that must be set, where the others are also used by another launcher.
  std::array<const char*, 2> job_id;
};

/// A launcher that another can start comes first, as in `srun torchrun`.
constexpr std::array<Convention, 5> conventions{{
    {"torchrun",
     "RANK",
     "WORLD_SIZE",
     "LOCAL_RANK",
     "LOCAL_WORLD_SIZE",
     "TORCHELASTIC_RUN_ID",
     {"TORCHELASTIC_RUN_ID"}},
    {"RANK and WORLD_SIZE", "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "RANK", {}},
    {"mpirun",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE",
     "OMPI_COMM_WORLD_RANK",
     {"PMIX_NAMESPACE"}},
    {"mpirun", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS", "MPI_LOCALNRANKS", {}},
    {"srun",
     "SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     "SLURM_LOCALID",
     "SLURM_STEP_TASKS_PER_NODE",
     "SLURM_STEP_ID",
     {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
}};

constexpr int default_port = 29500;

std::string variable(const char* name) {
  const char* text = name != nullptr ? std::getenv(name) : nullptr;
  return text != nullptr ? text : "";
}

std::optional<int> read_number(const char* name, int lowest, int highest) {
  const std::string text = variable(name);
  if (text.empty()) return std::nullopt;
  const std::optional<int> number = text::parse<int>(text);
  if (!number || *number < lowest || *number > highest) {
    fail({}, fmt::format("the environment variable {}: expected a number from {} to {}, found '{}'", name, lowest,
                         highest, text::printable(text)));
  }
  return number;
}

Launch read_launch(const Convention& convention) {
  Launch launch;
  launch.name = convention.name;
  launch.size = *read_number(convention.size, 1, std::numeric_limits<int>::max());
  launch.rank = *read_number(convention.rank, 0, launch.size - 1);
  launch.local_rank = read_number(convention.local_rank, 0, launch.size - 1);
  launch.is_on_one_machine = launch.size == 1 || variable(convention.local_size) == variable(convention.size);
  for (const char* name : convention.job_id) {
    if (!variable(name).empty()) launch.job_id += (launch.job_id.empty() ? "" : ".") + variable(name);
  }
  launch.master_address = variable("MASTER_ADDR");
  // torchrun's own store listens on MASTER_PORT.
  launch.master_port = read_number("MASTER_PORT", 1, 65535).value_or(default_port) +
                       (variable("TORCHELASTIC_USE_AGENT_STORE") == "True" ? 1 : 0);
  return launch;
}

}  // namespace

std::optional<Launch> find_launcher() {
  for (const Convention& convention : conventions) {
    if (variable(convention.rank).empty() || variable(convention.size).empty() || variable(convention.mark).empty())
      continue;
    Launch launch = read_launch(convention);
    // `srun --pty` gives one task a shell, in which the other tasks take no part.
    if (launch.name == "srun" && (launch.size == 1 || !variable("SLURM_PTY_PORT").empty())) break;
    return launch;
  }
  return std::nullopt;
}

void forget_launcher() {
  for (const Convention& convention : conventions) unsetenv(convention.size);
  // These would lead the ranks of a later launcher to another job's rank 0.
  for (const char* name : {"MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_USE_AGENT_STORE"}) unsetenv(name);
}

}  // namespace ladon
