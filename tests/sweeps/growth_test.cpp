// A grid that grows, and jobs that run again.

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

using Growing = Sweeps;
using Rerun = Sweeps;

/// A command whose loss is how often any job has run. It fails if it finds an earlier run's files.
const Words counting = {"--", "sh", "-c", R"(cd "$LADON_OUTPUT_DIR"; echo runs >>$MARKS/ledger
    [ -z "$LADON_RESUMED" ] && mkdir state && echo "{\"loss\": $(wc -l <$MARKS/ledger)}" >metrics.json)"};

TEST_F(Growing, RunsOnlyTheNewJobsAndKeepsTheOldNumbers) {
  succeed({"-m", "x=1,2", "+seed=0,1", "steps=1"});
  const std::string out = succeed({"--resume", "sweep", "seed=0,1,2"});
  EXPECT_TRUE(has(out, "Running the remaining 2 of 6 jobs"));
  EXPECT_TRUE(has(out, "2  3  1.5 ± 0  2-3,5\n"));
  EXPECT_EQ(work.read("sweep/3/.hydra/overrides.yaml"), "- x=2\n- +seed=1\n- steps=1\n");
  EXPECT_EQ(work.read("sweep/4/.hydra/overrides.yaml"), "- x=1\n- +seed=2\n- steps=1\n");
  succeed({"--resume", "sweep", "seed=range(3)", "x=2.0,1"});
  EXPECT_EQ(count(ledger(), "starts"), 6);

  succeed(two_at_once + Words{"--resume", "sweep", "x=choice(3)", "steps=1,2"});
  EXPECT_EQ(count(ledger(), "starts"), 18);
  EXPECT_TRUE(work.read("sweep/groups.csv").starts_with("x,steps,n,loss_mean,loss_std,left_out\n3,1,3,0.5,0,\n"));
}

TEST_F(Growing, LeavesTheSweepAsItWasIfANewJobIsWrong) {
  succeed({"-m", "optim=choice(sgd)", "x=1", "steps=1"});
  succeed({"--resume", "sweep", "steps=2"});
  const std::string record = work.read("sweep/.ladon/sweep.json");
  for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
           {"optim=adam,adm", "did you mean 'adam'?"},
           {"optim=adam", "to add this value to a grid, write 'optim=choice(adam)'"},
           {"name=a,b", "only a key that the sweep began with"},
           {"steps=1,3", "--resume has set steps=2 for all later jobs"},
           {"x=interval(0,1)", "a grid cannot list the values"}}) {
    const RunResult result = run({"--resume", "sweep", line});
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(has(result.err, message));
  }
  EXPECT_EQ(work.read("sweep/.ladon/sweep.json"), record);
}

TEST_F(Growing, TakesInAnOptionThatWasWrittenLaterWithoutMovingAGlob) {
  succeed({"-m", "optim=glob(*)", "x=3", "steps=1"});
  work.write("conf/optim/ada.yaml", "lr: 8\n");
  work.write("conf/optim/sgd.yaml", "lr: 9\n");
  succeed({"--resume", "sweep", "optim=glob(*)"});
  std::filesystem::remove_all(work.path() / "conf");
  succeed({"--resume", "sweep", "x=3,4"});
  EXPECT_EQ(work.read("sweep/results.csv"),
            "job,status,optim,x,loss,folder\n0,done,adam,3,0.25,0\n1,done,sgd,3,0.5,1\n3,done,adam,4,1.25,3\n"
            "4,done,sgd,4,1.5,4\n2,done,ada,3,8,2\n5,done,ada,4,9,5\n");
}

TEST_F(Growing, SurvivesAKill) {
  succeed(two_at_once + Words{"-m", "x=shuffle(range(3))", "hold=-1"});
  const auto ladon = start({"--resume", "sweep", "hold=-1,1"});
  ASSERT_TRUE(await("holds", 2));
  kill(ladon->pid(), SIGKILL);
  ladon->wait();
  let_go();
  EXPECT_TRUE(has(succeed({"--resume", "sweep"}), "6 of 6 jobs done"));
  EXPECT_EQ(count(ledger(), "starts at 0"), 6);
  for (const std::string x : {"0", "1", "2"}) EXPECT_EQ(count(work.read("sweep/results.csv"), "done," + x + ",1,"), 1);
}

TEST_F(Rerun, StartsAnAppAfreshAndKeepsItsEarlierResult) {
  succeed({"-m", "x=1,2,3", "steps=1"});
  const std::string earlier = work.read("sweep/1/metrics.json");
  const std::string out = succeed({"--resume", "sweep", "--rerun", "1-2", "optim.lr=2"});
  EXPECT_TRUE(has(out, "note: jobs #1-2 ran again"));
  EXPECT_EQ(count(ledger(), "#0 starts"), 1);
  EXPECT_EQ(count(ledger(), "#1 starts at 0"), 2);
  EXPECT_EQ(work.read("sweep/1/previous/1/metrics.json"), earlier);
  EXPECT_TRUE(work.has("sweep/1/previous/1/checkpoints/last/state.json"));

  const Config job = Config(parse_json(succeed({"--report", "sweep", "--format", "json"})))["jobs.1"];
  EXPECT_EQ(job.get<double>("metrics.loss"), 3);
  EXPECT_EQ(job.get<double>("earlier.0.metrics.loss"), 1.5);
  EXPECT_EQ(job.get<std::string>("earlier.0.folder"), "1/previous/1");
  succeed({"--resume", "sweep"});
  EXPECT_EQ(count(ledger(), "starts"), 5);
}

TEST_F(Rerun, ACommandFindsNoneOfItsEarlierFiles) {
  succeed(Words{"-m", "x=1,2"} + counting);
  succeed({"--resume", "sweep", "--rerun", "0"});
  succeed(two_at_once + Words{"--resume", "sweep", "--rerun", "#0"});
  EXPECT_EQ(work.read("sweep/results.csv"), "job,status,x,loss,folder\n1,done,2,2,1\n0,done,1,4,0\n");
  EXPECT_TRUE(has(work.read("sweep/0/previous/1/metrics.json"), "1"));
  EXPECT_TRUE(has(work.read("sweep/0/previous/2/metrics.json"), "3"));
}

TEST_F(Rerun, GoesOnFromItsOwnCheckpointAfterAKill) {
  succeed({"-m", "x=1,2"});
  const auto ladon = start({"--resume", "sweep", "--rerun", "0,1", "hold=1"});
  ASSERT_TRUE(await("holds"));
  kill(ladon->pid(), SIGKILL);
  ladon->wait();
  let_go();
  succeed({"--resume", "sweep"});
  EXPECT_EQ(ledger(),
            "#0 starts at 0\n#1 starts at 0\n#0 starts at 0\n#0 holds\n#0 starts at 1\n#0 holds\n#1 starts at 0\n"
            "#1 holds\n");
}

TEST_F(Rerun, RefusesWhatNamesNoJobs) {
  succeed({"-m", "x=1,2", "steps=0"});
  for (const char* jobs : {"2", "0,x", "1-0", "0,", "0-1-1", "x=1"})
    EXPECT_EQ(run({"--resume", "sweep", "--rerun", jobs}).status, 2) << jobs;
  EXPECT_TRUE(has(run({"-m", "--rerun", "0"}).err, "--rerun goes with --resume"));
  EXPECT_TRUE(has(succeed({"--report", "sweep"}), "2 of 2 jobs done"));
}

}  // namespace
}  // namespace ladon::test
