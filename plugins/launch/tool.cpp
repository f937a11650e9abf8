#include "plugins/launch/tool.h"

#include <cstdlib>

#include <fmt/format.h>

#include "core/process/program.h"
#include "core/process/this_process.h"
#include "core/text/text.h"

namespace ladon::launch {
namespace {

/// This process's environment, less two kinds of variable. The user's defaults for SLURM's tools could hide jobs or
/// make sbatch wait. The variables of an allocation that ladon itself runs in would be inherited by the new jobs.
std::vector<std::string> tool_environment() {
  const bool is_in_allocation = std::getenv("SLURM_JOB_ID") != nullptr;
  std::vector<std::string> environment = this_process::environment();
  std::erase_if(environment, [&](const std::string& variable) {
    if (variable.starts_with("SLURM_"))
      return is_in_allocation && !variable.starts_with("SLURM_CONF") && !variable.starts_with("SLURM_JWT=");
    return variable.starts_with("SQUEUE_") || variable.starts_with("SCANCEL_") || variable.starts_with("SBATCH_WAIT=");
  });
  return environment;
}

}  // namespace

ToolResult run_tool(const std::vector<std::string>& words) try {
  const auto [status, out, err] = run_detached({words, tool_environment()});
  return {status.is_success(), out, std::string(text::trim(err))};
} catch (const CannotRun& error) {
  return {.error = fmt::format("cannot run {}: {}", words[0], error.reason)};
} catch (const Error& error) {
  return {.error = error.what()};  // The system has no room for another process or file.
}

}  // namespace ladon::launch
