#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/support.h"

namespace ladon::test {

/// A real SLURM cluster of one node with 8 CPUs. It has its own folder and its own ports on 127.0.0.1, so several can
/// run at once. Jobs of the partition `urgent` preempt those of the default one, `debug`.
///
///     if (const auto lack = SlurmCluster::lack()) GTEST_SKIP() << *lack;
///     const SlurmCluster cluster;
///     cluster.run({"srun", "-n2", "hostname"});
class SlurmCluster {
 public:
  /// Why no cluster can start here, if none can.
  static std::optional<std::string> lack();

  /// Returns once the node is idle. Throws if it does not get there. `more_settings` are lines of slurm.conf.
  explicit SlurmCluster(int max_array_tasks = 1000, const std::string& more_settings = "");
  /// Cancels the jobs that are left.
  ~SlurmCluster();

  /// The variables that point SLURM's commands at this cluster.
  const std::map<std::string, std::string>& env() const { return env_; }
  RunResult run(const std::vector<std::string>& argv) const { return run_program(argv, {folder_.path(), env_}); }

 private:
  void start(const std::vector<std::string>& argv);

  TempDir folder_;
  std::map<std::string, std::string> env_;
  std::vector<std::unique_ptr<Process>> daemons_;
};

}  // namespace ladon::test
