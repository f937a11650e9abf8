// Sweeps that stop their hopeless jobs.

#include <map>

#include "tests/sweeps/slurm_fixture.h"

namespace ladon::test {
namespace {

const Words asha = {"-m", "ladon.sweep.pruner=asha", "ladon.objective=loss"};

/// Logs 40 rows of the loss x, into `file` and under `header`. With an x of 9 or more it logs 12, and waits to be
/// stopped.
std::string flat_curve(const std::string& header = "step,loss", const std::string& file = "metrics.csv") {
  return R"(echo "$1 starts $LADON_RESUMED" >>$MARKS/ledger
      trap 'echo "$1 stops" >>$MARKS/ledger; exit' TERM
      rows=40; [ $1 -ge 9 ] && rows=12
      mkdir -p $(dirname )" +
         file + "); { echo " + header + R"(; seq $rows | sed "s/$/,$1/"; } >)" + file + R"(
      while [ $rows = 12 ]; do sleep 0.01; done
      echo "{\"loss\": $1}" >metrics.json)";
}

class Pruning : public Sweeps {
 protected:
  static Words flat(const std::string& code = flat_curve()) { return script(code, {"${x}"}); }

  std::map<int, std::string> statuses() const {
    std::map<int, std::string> found;
    for (const Config& row : Config(parse_json(succeed({"--report", "sweep", "--format", "json"})))["jobs"].elements())
      found[row.get<int>("job")] = row.get<std::string>("status");
    return found;
  }
};

TEST_F(Pruning, StopsAHopelessCommandWhichIsNoFailureAndStaysStopped) {
  for (const std::string pruner : {"asha", "median"}) {
    work.write("marks/ledger", "");
    const std::string out = succeed(Words{"-m", "ladon.sweep.pruner=" + pruner, "ladon.sweep.fail_fast=true",
                                          "ladon.sweep.retries=1", "x=3,2,9,1"} +
                                    flat());
    EXPECT_TRUE(has(out, "#2 pruned at step 12, with loss at 9"));
    EXPECT_TRUE(has(out, "3 of 4 jobs done, 1 pruned; lowest loss first"));
    EXPECT_EQ(work.read("sweep/results.csv"),
              "job,status,x,loss,folder\n3,done,1,1,3\n1,done,2,2,1\n0,done,3,3,0\n2,pruned,9,9,2\n");
    succeed({"--resume", "sweep"});
    EXPECT_EQ(ledger(), "3 starts \n2 starts \n9 starts \n9 stops\n1 starts \n");
    EXPECT_TRUE(has(succeed({"--report", "sweep/2"}), "pruned"));
  }
}

TEST_F(Pruning, StopsAnAppWithTheUsualSignal) {
  succeed(asha + Words{"x=3,9", "steps=20", "hold='${oc.select:hold${x},-1}'", "+hold9=5"});
  EXPECT_EQ(statuses(), (std::map<int, std::string>{{0, "done"}, {1, "pruned"}}));
}

TEST_F(Pruning, KillsAJobThatIgnoresTheSignal) {
  succeed(asha + Words{"x=1,9", "ladon.sweep.grace_s=0.1"} +
          flat("trap '' TERM; " + flat_curve().substr(flat_curve().find("rows=40"))));
  EXPECT_EQ(statuses().at(1), "pruned");
}

TEST_F(Pruning, JobsThatRunTogetherAreJudgedBeforeAnyIsDone) {
  const auto ladon = start(asha + two_at_once + Words{"x=9,10"} +
                           script(R"(
      echo step,loss >metrics.csv
      for step in $(seq 40); do echo $step,$1 >>metrics.csv; sleep 0.05; done
      while [ ! -e $MARKS/go ]; do step=$((step + 1)); echo $step,$1 >>metrics.csv; sleep 0.05; done)",
                                  {"${x}"}));
  ASSERT_TRUE(eventually([&] {
    return work.has("sweep/.ladon/jobs/1.jsonl") && has(work.read("sweep/.ladon/jobs/1.jsonl"), R"("state":"pruned")");
  }));
  let_go();
  EXPECT_EQ(ladon->wait().status, 0);
  EXPECT_EQ(statuses().at(0), "done");
}

TEST_F(Pruning, FollowsTheDirection) {
  succeed(asha + Words{"ladon.direction=maximize", "x=2,1"} +
          script(R"(
      { echo step,loss; seq $(($1 * $1 * 10)) | sed "s/$/,$1/"; } >metrics.csv
      while [ $1 = 1 ]; do sleep 0.01; done)",
                 {"${x}"}));
  // The job that is done comes first even without a result.
  EXPECT_EQ(work.read("sweep/results.csv"), "job,status,x,loss,folder\n0,done,2,,0\n1,pruned,1,1,1\n");
}

TEST_F(Pruning, FindsTheObjectiveUnderOtherNamesAndInLightningsFolder) {
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"ladon.objective=best_loss"}, flat_curve()},
      {{"ladon.sweep.prune_on=val"}, flat_curve("step,val")},
      {{"ladon.sweep.prune_by=round"}, flat_curve("round,loss")},
      {{}, flat_curve("step,loss", "lightning_logs/version_0/metrics.csv")}};
  for (const auto& [settings, code] : cases) {
    succeed(asha + Words{"x=1,9"} + settings + flat(code));
    EXPECT_EQ(statuses().at(1), "pruned") << code;
  }
}

TEST_F(Pruning, SaysOnceWhyJobsCannotBeJudged) {
  const RunResult result = run(asha + Words{"x=1,2"} + flat(flat_curve("step,val_loss")));
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(has(result.err, "warning: the pruner could not judge job #0: its metrics.csv has no column 'loss'"));
  EXPECT_TRUE(has(result.err, "ladon.sweep.prune_on=COLUMN"));
  EXPECT_EQ(count(result.err, "could not judge"), 1);
  EXPECT_TRUE(has(run({"-m", "x=1", "ladon.sweep.prune_on=val"}).err, "ladon.sweep.pruner is not set"));
}

TEST_F(Pruning, AWrongPrunerIsRefusedBeforeAnythingRuns) {
  for (const char* pruner : {"hyperband", "ladon.search.Tpe", "{_target_:ladon.search.Asha,reduction_factor:1}"}) {
    for (const Words& mode : {Words{}, Words{"--check"}}) {
      const RunResult result = run(mode + Words{"-m", "x=1,2", std::string("ladon.sweep.pruner=") + pruner});
      EXPECT_EQ(result.status, 2) << pruner;
      EXPECT_TRUE(has(result.err, "ladon.sweep.pruner"));
    }
  }
  EXPECT_FALSE(work.has("sweep"));
}

TEST_F(Pruning, APluginsPrunerIsATarget) {
  succeed({"-m", "ladon.sweep.pruner=stranger.Impatient", "x=3", "steps=9", "hold=3"});
  EXPECT_EQ(statuses().at(0), "pruned");
}

TEST_F(Pruning, ASamplerLearnsFromPrunedTrialsAsFromFinishedOnes) {
  // The curves are flat, so a pruned trial shows the loss that it would have ended with. Those in the worse
  // half wait for their verdict.
  const Words search = {"-m",
                        "hydra/sweeper=optuna",
                        "hydra.sweeper.n_jobs=1",
                        "hydra.sweeper.n_trials=14",
                        "hydra.sweeper.sampler.seed=1",
                        "hydra.sweeper.sampler.n_startup_trials=4",
                        "x=range(1,900)"};
  const Words job = script(R"(
      echo $1 >>$MARKS/ledger
      { echo step,loss; seq 20 | sed "s/$/,$1/"; } >metrics.csv
      while [ -e $MARKS/wait ] && awk -v x=$1 '$1 < x { better++ } END { exit better <= NR / 2 }' $MARKS/ledger
      do sleep 0.01; done
      seq 21 40 | sed "s/$/,$1/" >>metrics.csv
      echo "{\"loss\": $1}" >metrics.json)",
                           {"${x}"});
  succeed(search + job);
  const std::string unpruned = ledger();
  work.write("marks/ledger", "");
  work.write("marks/wait", "");
  succeed(search + Words{"ladon.sweep.pruner=asha"} + job);
  EXPECT_TRUE(has(work.read("sweep/results.csv"), ",pruned,"));
  EXPECT_EQ(ledger(), unpruned);
}

TEST_F(Pruning, ASearchWithoutAPrunerDrawsThePointsThatReleaseZeroOneDrew) {
  succeed(Words{"-m", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=18", "hydra.sweeper.sampler.seed=5",
                "hydra.sweeper.sampler.n_startup_trials=4", "x=range(1000)", "+y=a,b,c"} +
          script(R"(printf "$1$2 " >>$MARKS/ledger
                    echo "{\"loss\": $((($1 - 300) * ($1 - 300)))}" >metrics.json)",
                 {"${x}", "${y}"}));
  EXPECT_EQ(ledger(), "468c 823c 188a 676a 69b 68a 351a 327b 339a 423b 290b 512b 219b 247b 608b 301b 340b 252b ");
}

TEST_F(Pruning, SeveralObjectivesAreRefused) {
  const RunResult result = run(asha + Words{"x=1,2", "ladon.objective=[loss,time]"});
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(has(result.err, "a pruner follows one objective"));
}

TEST_F(Pruning, AJobLearnsThatItIsResumed) {
  options.env["LADON_RESUMED"] = "inherited";
  const Words job = script(R"(echo "[$LADON_RESUMED]" >>$MARKS/ledger; false)");
  run(Words{"-m", "x=1", "ladon.sweep.retries=1"} + job);
  run(Words{"id=0"} + job);
  run({"--resume", "out"});
  EXPECT_EQ(ledger(), "[]\n[1]\n[]\n[1]\n");
}

TEST_F(Slurm, AJobIsPrunedWhileNoLadonIsAttached) {
  const auto ladon = start(slurm + asha + Words{"x=1,9", "hydra.launcher.array_parallelism=1"} +
                           script("until [ -e $MARKS/go ]; do sleep 0.01; done; " + flat_curve(), {"${x}"}));
  ASSERT_TRUE(eventually([&] { return has(ladon->errors_so_far(), "Submitted 2 jobs"); }));
  kill(ladon->pid(), SIGKILL);
  ladon->wait();
  let_go();
  ASSERT_TRUE(await("9 stops"));
  EXPECT_TRUE(has(succeed({"--resume", "sweep"}), "1 of 2 jobs done, 1 pruned"));
  EXPECT_EQ(count(ledger(), "9 starts"), 1);
}

}  // namespace
}  // namespace ladon::test
