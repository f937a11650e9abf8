#pragma once

#include "tests/sweeps/slurm_cluster.h"
#include "tests/sweeps/sweeps.h"

namespace ladon::test {

inline const Words slurm = {"hydra/launcher=submitit_slurm", "hydra.launcher.mem_per_cpu=100"};

/// Sweeps with a SLURM cluster of their own.
class Slurm : public Sweeps {
 protected:
  void SetUp() override {
    if (const auto lack = SlurmCluster::lack()) GTEST_SKIP() << *lack;
    cluster.emplace();
    options.env.insert(cluster->env().begin(), cluster->env().end());
  }

  std::string queued() const { return cluster->run({"squeue", "-h", "-r", "-o", "%i"}).out; }

  /// Like await(), but first lets a requeued job start in two seconds. SLURM would hold it until its old credential has
  /// expired, although it refuses only a start within the same second.
  bool hurry_until(const std::string& event, std::size_t times) const {
    eventually([&] { return cluster->run({"squeue", "-h", "-o", "%r"}).out == "BeginTime\n"; });
    cluster->run({"scontrol", "update", "JobId=1", "StartTime=now+2"});
    return await(event, times);
  }

  std::optional<SlurmCluster> cluster;
};

}  // namespace ladon::test
