#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ladon::launch {

struct ToolResult {
  bool succeeded = false;
  std::string out;
  std::string error;  ///< Its standard error, or why it could not be run.
};

/// The cluster that SLURM's tools talk to.
struct Cluster {
  /// As in SLURM_CLUSTERS: empty for this machine's own cluster, or a list from which sbatch picks one.
  std::string name;

  /// The one that the user's variables name. Throws ConfigError if they would have the tools ask different ones.
  static Cluster from_environment();

  /// Runs one of the tools to its end, without a shell. It has a process group of its own, so that Ctrl-C cannot leave
  /// ladon unsure whether a job was submitted. `kill_on` is as for run_detached.
  ToolResult run(const std::vector<std::string>& words, std::string_view kill_on = {}) const;
};

}  // namespace ladon::launch
