// Signals, failures, restarts and time-outs, in ranks that ladon has started itself.

#include <csignal>

#include "tests/ranks/counting.h"

namespace ladon::test {
namespace {

using Stopping = Counting;

TEST_F(Stopping, EverySignalEndsInOneCheckpointFromWhichTheJobResumes) {
  for (const int ranks : {1, 3}) {
    for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2}) {
      std::filesystem::remove_all(work.path() / "out");
      Process job(ladon(endless + Words{"ladon.nprocs=" + std::to_string(ranks)}), options());
      ASSERT_TRUE(await_ranks(ranks));
      kill(job.pid(), signal);
      const RunResult result = job.wait();
      EXPECT_EQ(result.status, 128 + signal);
      EXPECT_TRUE(result.err.starts_with("error: stopped by signal " + std::to_string(signal))) << result.err;
      const int step = expect_orderly_stop(ranks);

      if (signal != SIGUSR2) continue;
      ASSERT_EQ(run_ladon({"--resume", "out", "steps=" + std::to_string(step + 3)}, options()).status, 0);
      EXPECT_EQ(seen_by(ranks - 1).get<int>("step"), step);
      EXPECT_EQ(work.read("out/metrics.csv"), table(step + 3));
    }
  }
}

TEST_F(Stopping, ASignalToOneRankStopsAllAtTheSameStep) {
  Process job(ladon(endless + Words{"ladon.nprocs=3", real_backend}), options());
  ASSERT_TRUE(await_ranks(3));
  kill(pid_of(2), SIGUSR1);
  EXPECT_EQ(job.wait().status, 128 + SIGUSR1);
  expect_orderly_stop(3);
}

TEST_F(Stopping, ASecondCtrlCEndsAJobThatDoesNotGetToItsCheckpoint) {
  for (const char* ranks : {"ladon.nprocs=1", "ladon.nprocs=2"}) {
    std::filesystem::remove_all(work.path() / "out");
    Process job(ladon({ranks, "mishap.kind=hang", "mishap.rank=0"}), options());
    ASSERT_TRUE(await_file("out/mishaps.txt"));
    kill(job.pid(), SIGINT);
    EXPECT_TRUE(eventually([&] { return kill(job.pid(), SIGINT) == 0 && !is_running(job.pid()); }));
    EXPECT_EQ(job.wait().status, 128 + SIGINT);
    EXPECT_FALSE(is_running(pid_of(0)) || work.has("out/stopped-0.json"));
  }
}

TEST_F(Stopping, StopWithoutASignalIsAnError) {
  EXPECT_EQ(run({"mishap.kind=stop", "mishap.rank=0"}).err,
            "error: Job::stop() was called, though should_stop() has not held\n");
}

TEST_F(Stopping, TheRankAtFaultIsNamedAndNotThoseThatLostIt) {
  for (const auto& [kind, why] : {std::pair("mishap.kind=throw", "it was told to\n  and did"),
                                  std::pair("mishap.kind=die", "the process was ended by signal 9 (Killed)")}) {
    std::filesystem::remove_all(work.path() / "out");
    const RunResult result = run({"ladon.nprocs=3", real_backend, "mishap.rank=2", kind});
    EXPECT_EQ(result.status, 1);
    EXPECT_TRUE(result.err.ends_with(std::string("error: rank 2 failed: ") + why + "\n")) << result.err;
    for (int rank = 0; rank < 3; ++rank) EXPECT_FALSE(is_running(pid_of(rank)));
  }
}

TEST_F(Stopping, ADeadRanksOwnChildrenAreEndedToo) {
  EXPECT_EQ(run({"ladon.nprocs=2", "mishap.rank=1", "mishap.kind=orphan"}).status, 1);
  EXPECT_FALSE(is_running(std::stoi(work.read("out/orphan.txt"))));
}

TEST_F(Stopping, ARestartGoesOnFromTheLastCheckpointAndRepeatsNoRow) {
  for (const Words& job : {Words{"mishap.rank=0", "mishap.kind=die"}, Words{"ladon.nprocs=2", "mishap.rank=1"},
                           Words{"ladon.nprocs=2", real_backend, "mishap.rank=0", "mishap.kind=die"}}) {
    std::filesystem::remove_all(work.path() / "out");
    const RunResult result = run(job + Words{"mishap.times=2", "ladon.max_restarts=2"});
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_TRUE(has(work.read("out/ladon.log"), "[WARNING] - Restart 2 of 2, from the last checkpoint\n"));
    EXPECT_EQ(seen_by(0).get<int>("step"), 5);
    EXPECT_EQ(work.read("out/metrics.csv"), table(12));
  }
}

TEST_F(Stopping, RestartsRunOutAndAreNotSpentOnAMistakeInTheConfig) {
  EXPECT_EQ(run({"mishap.rank=0", "mishap.times=9", "ladon.max_restarts=2"}).err, "error: it was told to\n  and did\n");
  EXPECT_EQ(work.read("out/mishaps.txt"), "xxx");

  std::filesystem::remove_all(work.path() / "out");
  EXPECT_EQ(run({"mishap.rank=0", "mishap.times=9", "mishap.kind=misread", "ladon.max_restarts=2"}).status, 2);
  EXPECT_EQ(work.read("out/mishaps.txt"), "x");
}

TEST_F(Stopping, ATimeOutSaysWhoWaitedForWhomInWhichCall) {
  const RunResult result = run({"ladon.nprocs=2", "mishap.rank=1", "mishap.kind=hang", "ladon.rank_timeout_s=3"});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.err,
            "error: rank 1 failed: timed out: rank 0 waited 3 s for rank 1 in all_gather (collective 9)\n"
            "  rank 1 had last begun all_gather (collective 8)\n"
            "  ladon.rank_timeout_s sets how long a rank waits\n");
  EXPECT_FALSE(is_running(pid_of(1)));
}

TEST_F(Stopping, ATimeOutInABackendsOwnThreadBlamesTheSilentRank) {
  const RunResult result = run({"ladon.nprocs=2", "mishap.rank=1", "mishap.kind=watched", "ladon.rank_timeout_s=3"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(has(result.err, "error: rank 1 failed: timed out: rank 0 waited 3 s for rank 1 in barrier"));
}

TEST_F(Stopping, ASuspendedRankIsNamedAndEnded) {
  const RunResult result =
      run({"ladon.nprocs=3", real_backend, "mishap.rank=1", "mishap.kind=suspend", "ladon.rank_timeout_s=6"});
  EXPECT_TRUE(has(result.err, "error: rank 1 failed: timed out: rank "));
  EXPECT_TRUE(has(result.err, "  rank 1 was suspended\n"));
  EXPECT_FALSE(is_running(pid_of(1)));
}

}  // namespace
}  // namespace ladon::test
