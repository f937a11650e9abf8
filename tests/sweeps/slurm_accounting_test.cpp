// The SLURM launcher under submit limits and among several clusters.

#include "tests/sweeps/slurm_stand_in.h"

namespace ladon::test {
namespace {

using SlurmAccounting = SlurmStandIn;

TEST_F(SlurmAccounting, FeedsASweepInAsRoomAppears) {
  // Old releases of SLURM do not name the limit.
  for (const char* reason : {"QOSMaxSubmitJobPerUserLimit", "AssocGrpSubmitJobsLimit", ""}) {
    limit_jobs(3, reason);
    work.write("marks/ledger", "");
    const RunResult result = run(sweep + Words{"x=range(7)", std::string("hydra.sweep.dir=sweep") + reason});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(count(result.err, "ladon submits them as room appears"), 1);
    EXPECT_EQ(count(ledger(), "starts"), 7);
  }
  EXPECT_EQ(count(calls(), "srun"), 21);
}

TEST_F(SlurmAccounting, FillsTheQueueToItsLimitAndGoesOnAfterAStopOrAKill) {
  limit_jobs(5);
  work.write("slurm/paused", "");
  const auto first = start(sweep + Words{"x=range(12)"});
  ASSERT_TRUE(eventually([&] { return count(calls(), "squeue") > 0; }));
  kill(first->pid(), SIGINT);
  const RunResult stopped = first->wait();
  EXPECT_EQ(stopped.status, 128 + SIGINT);
  EXPECT_TRUE(has(stopped.err, "5 of the jobs are still in SLURM's queue"));
  EXPECT_TRUE(has(stopped.err, "The others are submitted once the sweep is resumed."));

  const auto second = start({"--resume", "sweep"});
  ASSERT_TRUE(eventually([&] { return count(second->errors_so_far(), "as room appears") > 0; }));
  kill(second->pid(), SIGKILL);
  second->wait();

  std::filesystem::remove(work.path() / "slurm/paused");
  succeed({"--resume", "sweep"});
  EXPECT_EQ(count(calls(), "srun"), 12);
  EXPECT_EQ(count(work.read("sweep/results.csv"), ",done,"), 12);
}

TEST_F(SlurmAccounting, WaitsWhileTheUsersOtherJobsFillTheQueue) {
  limit_jobs(1);
  work.write("slurm/paused", "");
  work.write("slurm/queue/900_0", "/dev/null");
  const auto ladon = start(sweep + Words{"x=0"});
  ASSERT_TRUE(eventually([&] { return count(calls(), "sbatch") > 11; }));
  std::filesystem::remove(work.path() / "slurm/paused");
  EXPECT_EQ(ladon->wait().status, 0);
}

TEST_F(SlurmAccounting, GivesUpWhenWaitingCannotHelp) {
  limit_jobs(0, "QOSMaxWallDurationPerJobLimit");
  EXPECT_TRUE(has(run(sweep + Words{"x=0,1"}).err, "not be submitted to SLURM\n  sbatch: error: QOSMaxWallDuration"));
  EXPECT_EQ(count(calls(), "sbatch"), 1);

  limit_jobs(0, "AssocMaxSubmitJobLimit");
  const RunResult result = run({"--resume", "sweep"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(has(result.err, "you have no other job in the queue, so check the account and the QOS"));
}

TEST_F(SlurmAccounting, KeepsTheUsersVariablesInsideAnAllocation) {
  options.env.insert({{"SLURM_JOB_ID", "9"},
                      {"SLURM_MEM_PER_NODE", "1"},
                      {"SBATCH_MEM_BIND", "local"},
                      {"SLURM_CLUSTERS", "far"},
                      {"SLURM_HINT", "nomultithread"}});
  const RunResult result = run(sweep + Words{"x=range(4)", "fail_at=0", "ladon.sweep.fail_fast=true"});
  EXPECT_TRUE(has(result.err, "ladon.sweep.fail_fast is set"));
  EXPECT_EQ(calls(), "scontrol@far\nsbatch@far\nsqueue@far\nsrun@\nsrun@\nscancel@far\n");
  const std::string environment = work.read("slurm/environment");
  EXPECT_TRUE(has(environment, "SLURM_HINT=nomultithread\n"));
  for (const char* name : {"SLURM_JOB_ID", "SLURM_MEM_PER_NODE", "SBATCH_MEM_BIND"})
    EXPECT_FALSE(has(environment, name));
}

TEST_F(SlurmAccounting, StaysOnTheClusterThatSbatchHasPicked) {
  options.env["SLURM_CLUSTERS"] = "near,far";
  work.write("slurm/paused", "");
  const auto first = start(sweep + Words{"x=0,1"});
  ASSERT_TRUE(eventually([&] { return count(calls(), "squeue") > 0; }));
  kill(first->pid(), SIGINT);
  EXPECT_TRUE(has(first->wait().err, "To cancel them: scancel --clusters=far 1\n"));

  options.env.erase("SLURM_CLUSTERS");
  std::filesystem::remove(work.path() / "slurm/paused");
  succeed({"--resume", "sweep"});
  EXPECT_EQ(count(calls(), "squeue@far\n"), count(calls(), "squeue"));
  EXPECT_EQ(count(calls(), "sbatch"), 1);
}

}  // namespace
}  // namespace ladon::test
