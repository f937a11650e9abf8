#include "plugins/launch/cluster.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/format.h>

#include "core/process/program.h"
#include "core/process/this_process.h"
#include "core/text/text.h"

namespace ladon::launch {
namespace {

/// Whether an allocation may have set this variable. Those that are spared are the inputs of sbatch that only a user
/// sets. Its manual also lists SLURM_UMASK as an input, but srun sets that one.
bool comes_from_allocation(std::string_view name) {
  constexpr std::array users_own = {"SLURM_CONF",
                                    "SLURM_CONF_SERVER",
                                    "SLURM_DEBUG_FLAGS",
                                    "SLURM_EXIT_ERROR",
                                    "SLURM_HINT",
                                    "SLURM_JWT",
                                    "SLURM_STEP_KILLED_MSG_NODE_ID"};
  return name.starts_with("SBATCH_MEM_BIND") ||
         (name.starts_with("SLURM_") && std::ranges::find(users_own, name) == users_own.end());
}

/// This process's environment, less two kinds of variable. The user's defaults for SLURM's tools could hide jobs or
/// make sbatch wait. The variables of an allocation that ladon itself runs in would be inherited by the new jobs.
std::vector<std::string> tool_environment(const Cluster& cluster) {
  const bool is_in_allocation = std::getenv("SLURM_JOB_ID") != nullptr;
  std::vector<std::string> environment = this_process::environment();
  std::erase_if(environment, [&](std::string_view variable) {
    const std::string_view name = variable.substr(0, variable.find('='));
    return name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_") || name == "SBATCH_WAIT" ||
           name == "SLURM_CLUSTERS" || (is_in_allocation && comes_from_allocation(name));
  });
  if (!cluster.name.empty()) environment.push_back("SLURM_CLUSTERS=" + cluster.name);
  return environment;
}

}  // namespace

Cluster Cluster::from_environment() {
  if (this_process::variable("SBATCH_CLUSTERS")) {
    throw ConfigError(Diagnostic{.message = "SBATCH_CLUSTERS would send the jobs where squeue does not look",
                                 .notes = {"set SLURM_CLUSTERS instead, which all of SLURM's programs read"}});
  }
  return {this_process::variable("SLURM_CLUSTERS").value_or("")};
}

ToolResult Cluster::run(const std::vector<std::string>& words, std::string_view kill_on) const try {
  const auto [status, out, err] = run_detached({words, tool_environment(*this)}, kill_on);
  return {status.is_success(), out, std::string(text::trim(err))};
} catch (const CannotRun& error) {
  return {.error = fmt::format("cannot run {}: {}", words[0], error.reason)};
} catch (const Error& error) {
  return {.error = error.what()};  // The system has no room for another process or file.
}

}  // namespace ladon::launch
