#include "core/ranks/external_rank.h"

#include <array>
#include <cstdlib>
#include <limits>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/process/this_process.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// The names of the variables that one rank starter sets.
struct StarterVariables {
  const char* name;
  const char* rank;
  const char* size;
  const char* local_rank;
  const char* local_size;
  const char* mark;  ///< Must be set too. It tells apart the starters that share the other variables.
  std::array<const char*, 2> job_id;
};

/// The first that fits counts, so a starter comes before those that can start it, as in `srun torchrun`.
constexpr std::array<StarterVariables, 5> starters{{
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

std::string variable(const char* name) { return name != nullptr ? this_process::variable(name).value_or("") : ""; }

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

ExternalRank read_external_rank(const StarterVariables& names) {
  ExternalRank external;
  external.starter = names.name;
  external.size = *read_number(names.size, 1, std::numeric_limits<int>::max());
  external.rank = *read_number(names.rank, 0, external.size - 1);
  external.local_rank = read_number(names.local_rank, 0, external.size - 1);
  external.is_on_one_machine = external.size == 1 || variable(names.local_size) == variable(names.size);
  for (const char* name : names.job_id) {
    if (!variable(name).empty()) external.job_id += (external.job_id.empty() ? "" : ".") + variable(name);
  }
  external.master_address = variable("MASTER_ADDR");
  // torchrun's own store listens on MASTER_PORT.
  external.master_port = read_number("MASTER_PORT", 1, 65535).value_or(default_port) +
                         (variable("TORCHELASTIC_USE_AGENT_STORE") == "True" ? 1 : 0);
  return external;
}

}  // namespace

std::optional<ExternalRank> find_external_rank() {
  for (const StarterVariables& names : starters) {
    if (variable(names.rank).empty() || variable(names.size).empty() || variable(names.mark).empty()) continue;
    ExternalRank external = read_external_rank(names);
    // `srun --pty` gives one SLURM task a shell, in which the others take no part.
    if (external.starter == "srun" && (external.size == 1 || !variable("SLURM_PTY_PORT").empty())) break;
    return external;
  }
  return std::nullopt;
}

void forget_external_rank() {
  for (const StarterVariables& names : starters) unsetenv(names.size);
  // These would lead the ranks of a later starter to another job's rank 0.
  for (const char* name : {"MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_USE_AGENT_STORE"}) unsetenv(name);
}

}  // namespace ladon
