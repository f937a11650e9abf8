// SLURM tests that take minutes. They have the CTest label `slow`.

#include "tests/sweeps/slurm_fixture.h"

namespace ladon::test {
namespace {

TEST_F(Slurm, TwoHundredJobsSurviveTwentyKills) { expect_same_despite_kills(200, 20, slurm); }

// SLURM counts a job that has ended until it purges it, which it does every ten seconds at best.
TEST_F(Slurm, FeedsASweepIntoAControllerThatHasRoomForFewJobs) {
  options.env["SLURM_CONF"] = cluster.emplace(1000, "MaxJobCount=5\nMinJobAge=2\n").env().at("SLURM_CONF");
  const RunResult result = run(slurm + Words{"-m", "x=range(7)"});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(count(result.err, "ladon submits them as room appears"), 1) << result.err;
  EXPECT_EQ(count(ledger(), "starts"), 7);
}

}  // namespace
}  // namespace ladon::test
