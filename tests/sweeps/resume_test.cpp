// Stopping, killing and continuing sweeps.

#include <sstream>

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;
using Resume = Sweeps;

TEST_F(Resume, TwoHundredJobsSurviveTwentyKills) { expect_same_despite_kills(200, 20, two_at_once); }

TEST_F(Resume, CtrlCStopsEveryJobAndTheFolderAloneContinuesThem) {
  const Words sweep = two_at_once + Words{"-m", "x=shuffle(range(5))", "hold=1"};
  const auto ladon = start(sweep);
  ASSERT_TRUE(await("holds", 2));
  EXPECT_TRUE(has(run({"--resume", "sweep"}).err, "another ladon is running in"));
  kill(ladon->pid(), SIGINT);
  const RunResult stopped = ladon->wait();
  EXPECT_EQ(stopped.status, 128 + SIGINT);
  EXPECT_TRUE(has(stopped.err, "To continue the sweep: " WALKER " --resume " + work.path().string() + "/sweep\n"));
  EXPECT_TRUE(has(stopped.out, "0 of 5 jobs done, 2 stopped\n"));
  EXPECT_EQ(count(ledger(), "stops"), 2);

  fs::remove_all(work.path() / "conf");
  fs::rename(work.path() / "sweep", work.path() / "moved");
  let_go();
  options.cwd = work.path() / "marks";
  succeed({"--resume", "../moved"});
  EXPECT_EQ(count(ledger(), "starts at 1"), 2);
  for (const char* x : {"0", "1", "2", "3", "4"})
    EXPECT_EQ(count(work.read("moved/results.csv"), std::string(",done,") + x + ","), 1);
  EXPECT_FALSE(work.has("sweep"));
}

TEST_F(Resume, KilledJobsContinueFromTheirCheckpoints) {
  const auto ladon = start(two_at_once + Words{"-m", "x=1,2", "steps=3", "hold=2"});
  ASSERT_TRUE(await("holds", 2));
  kill(ladon->pid(), SIGKILL);
  ladon->wait();
  ASSERT_TRUE(eventually([&] { return count(succeed({"--report", "sweep"}), "2 stopped") == 1; }));
  let_go();
  succeed({"--resume", "sweep"});
  EXPECT_EQ(count(ledger(), "starts at 0"), 2);
  EXPECT_EQ(count(ledger(), "starts at 2"), 2);
}

TEST_F(Resume, RetriesFailedJobsWithChangesAndKeepsTheRest) {
  EXPECT_EQ(run(two_at_once + Words{"-m", "x=1,2,3", "fail_at=2"}).status, 1);
  EXPECT_EQ(run({"--resume", "sweep"}).status, 1);
  for (const char* refused : {"x=5", "name=a,b", "hydra.sweep.dir=other", "absent=1"})
    EXPECT_EQ(run({"--resume", "sweep", refused}).status, 2) << refused;
  succeed({"--resume", "sweep", "fail_at=-1", "hydra/launcher=basic"});
  succeed({"--resume", "sweep"});
  EXPECT_EQ(count(ledger(), "#1 starts"), 3);
  EXPECT_EQ(count(ledger(), "starts"), 5);
  EXPECT_EQ(count(work.read("sweep/results.csv"), ",done,"), 3);
}

TEST_F(Resume, NoProcessOfAJobOutlivesItsSweep) {
  for (const int signal : {SIGINT, SIGKILL}) {
    work.write("marks/ledger", "");
    const auto ladon = start(two_at_once + Words{"-m", "x=1,2", "ladon.sweep.grace_s=0.2"} + script(R"(
        trap '' INT
        setsid sleep 600 & escaped=$!
        env -i sleep 600 & echo $$ $escaped $! >>$MARKS/ledger
        wait)"));
    ASSERT_TRUE(await("\n", 2));
    kill(ladon->pid(), signal);
    EXPECT_EQ(ladon->wait().status, 128 + signal);
    std::istringstream pids(ledger());
    for (pid_t pid = 0; pids >> pid;) EXPECT_TRUE(eventually([&] { return !is_alive(pid); })) << signal;
  }
}

TEST_F(Resume, WaitsForAJobThatAnotherProcessIsRunning) {
  EXPECT_EQ(run({"-m", "x=1", "fail_at=1", "steps=0"}).status, 1);
  const auto first = start({"--resume", "sweep", "fail_at=-1", "steps=1", "hold=0"});
  ASSERT_TRUE(await("holds"));
  const auto second = start({"--resume", "sweep", "--job", "0"});
  ASSERT_TRUE(eventually([&] {
    return count(read_file("/proc/locks"), "-> FLOCK  ADVISORY  WRITE " + std::to_string(second->pid())) > 0;
  }));
  let_go();
  EXPECT_EQ(first->wait().status, 0);
  EXPECT_EQ(second->wait().status, 0);
  EXPECT_EQ(ledger(), "#0 starts at 0\n#0 starts at 0\n#0 holds\n");
}

TEST_F(Resume, ACommandFindsItsCurvesAndItsResultAgain) {
  const Words once = script(R"(
      [ -e metrics.json ] && { echo 2,0.5 >>metrics.csv; sed -i s/0.5/0.25/ metrics.json; exit; }
      printf 'step,loss\n1,1\n' >metrics.csv; echo '{"loss": 0.5}' >metrics.json; exit 1)");
  EXPECT_EQ(run(Words{"-m", "x=1"} + once).status, 1);
  EXPECT_TRUE(has(succeed({"--resume", "sweep"}), "done    0.25\n"));
  EXPECT_EQ(work.read("sweep/0/metrics.csv"), "step,loss\n1,1\n2,0.5\n");
}

TEST_F(Resume, AJobsOwnFolderLeadsToItsSweep) {
  EXPECT_EQ(run({"-m", "x=1", "fail_at=1", "steps=0"}).status, 1);
  succeed({"--resume", "sweep/0", "fail_at=-1"});
  EXPECT_TRUE(has(succeed({"--report", "sweep"}), "1 of 1 job done"));
}

TEST_F(Resume, CannotChangeASweptValueThroughItsMap) {
  EXPECT_EQ(run(Words{"-m", "optim.lr=1,2"} + script("exit 1")).status, 1);
  EXPECT_TRUE(has(run({"--resume", "sweep", "++optim={lr:9}"}).err, "a resumed sweep keeps its jobs"));
}

TEST_F(Sweeps, ASweptConfigCannotSetWhatHoldsForTheWholeSweep) {
  for (const char* name : {"a", "b"})
    work.write(std::string("more/limit/") + name + ".yaml", "# @package ladon.sweep\ntimeout_s: 1\n");
  EXPECT_TRUE(has(run({"-cd", "more", "-m", "+limit=a,b"}).err, "this holds for the whole sweep"));
}

TEST_F(Resume, RefusesARecordThatIsNewerOrDamaged) {
  work.write("sweep/.ladon/sweep.json", R"({"format": 2})");
  EXPECT_TRUE(has(run({"--resume", "sweep"}).err, "a newer ladon wrote"));
  work.write("sweep/.ladon/sweep.json", R"({"format": 1, "prog)");
  const RunResult result = run({"--report", "sweep"});
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(has(result.err, "sweep.json' is damaged"));
  EXPECT_TRUE(has(run({"--resume", "absent", "--job", "0"}).err, "is not the folder of a sweep"));
}

TEST_F(Sweeps, ACopyWhoseJobsLieOutsideItsFolderLeavesTheOriginalAlone) {
  EXPECT_EQ(run({"-m", "x=1,2", "fail_at=2", "hydra.sweep.dir=first/${x}"}).status, 1);
  std::filesystem::copy(work.path() / "first", work.path() / "second", std::filesystem::copy_options::recursive);
  succeed({"--resume", "second/0", "fail_at=-1"});
  EXPECT_TRUE(work.has("second/2/1/metrics.json"));
  EXPECT_FALSE(work.has("first/2/1/metrics.json"));
}

}  // namespace
}  // namespace ladon::test
