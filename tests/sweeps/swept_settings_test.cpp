// What swept options and values say about the launcher, the sweeper and the rest of a sweep's own settings.

#include "core/text/text.h"
#include "tests/sweeps/slurm_stand_in.h"

namespace ladon::test {
namespace {

class SweptSettings : public SlurmStandIn {
 protected:
  /// Writes the options `a` and `b` of the group `trial`, at the top of the tree.
  void write_trials(const std::string& a, const std::string& b) const {
    work.write("conf/trial/a.yaml", "# @package _global_\n" + a + "\n");
    work.write("conf/trial/b.yaml", "# @package _global_\n" + b + "\n");
  }

  void expect_refused(const Words& args, const std::string& message) const {
    for (const Words& flag : {Words{}, Words{"--check"}}) {
      const RunResult result = run(Words{"-m"} + args + flag);
      EXPECT_EQ(result.status, 2);
      EXPECT_TRUE(has(result.err, message));
    }
    EXPECT_FALSE(work.has("sweep"));
  }
};

TEST_F(SweptSettings, EachSetOfResourcesGetsAnArray) {
  write_trials("need: 8", "need: 16\nhydra: {launcher: {partition: big}}");
  succeed(sweep + Words{"x=0,1,2", "+trial=a,b", "hydra.launcher.mem_gb=${need}"});
  const Words arrays = text::split(accepted(), '\n');
  ASSERT_EQ(arrays.size(), 3) << accepted();
  EXPECT_TRUE(has(arrays[0], "--array=0-2%3 ") && has(arrays[0], "--mem=8GB") && !has(arrays[0], "--partition"));
  EXPECT_TRUE(has(arrays[1], "--array=0-2%3 ") && has(arrays[1], "--mem=16GB --partition=big"));
  EXPECT_EQ(load(work.path() / "sweep/.ladon/launcher/array-1.json"), Value(List{1, 3, 5}));
}

TEST_F(SweptSettings, EachTrialOfASearchGetsItsResources) {
  succeed(sweep +
          Words{"hydra/sweeper=optuna", "hydra/sweeper/sampler=grid", "x=range(1,4)", "hydra.launcher.nodes=${x}"});
  for (const std::string nodes : {"1", "2", "3"}) EXPECT_EQ(count(accepted(), "--nodes=" + nodes), 1);
}

TEST_F(SweptSettings, AFolderThatDependsOnTheJobSplitsNoArray) {
  succeed(sweep + Words{"x=1,2", "hydra.sweep.dir=runs/${x}"});
  EXPECT_EQ(count(accepted(), "\n"), 1);
}

TEST_F(SweptSettings, OptionsChooseTheLauncherIfTheyAgree) {
  const std::string on_slurm = "defaults: [override /hydra/launcher: submitit_slurm]";
  write_trials(on_slurm, "x: 1");
  expect_refused({"+trial=a,b"}, "hydra/launcher: a sweep has only one, and a swept config chooses another");
  succeed({"-m", "+trial=a,b", "hydra/launcher=basic"});
  EXPECT_EQ(accepted(), "");

  write_trials(on_slurm, on_slurm + "\nhydra: {launcher: {nodes: 2}}");
  succeed({"-m", "+trial=a,b", "hydra.sweep.dir=second"});
  EXPECT_TRUE(has(accepted(), "--nodes=1") && has(accepted(), "--nodes=2"));
}

TEST_F(SweptSettings, APluginsLauncherGetsTheSettingsThatItDeclares) {
  work.write("conf/hydra/launcher/slots.yaml", "_target_: stranger.Slots\nslot: ${x}\npool: main\n");
  const Words slots = {"hydra/launcher=slots", "x=4,7"};
  expect_refused(slots + Words{"hydra.launcher.pool=p${x}"}, "hydra.launcher.pool: this holds for the whole sweep");
  succeed(Words{"-m"} + slots + script("echo $SLOT >seen"));
  EXPECT_EQ(work.read("sweep/0/seen") + work.read("sweep/1/seen"), "4\n7\n");
}

TEST_F(SweptSettings, WhatHoldsForTheWholeSweepIsRefusedByName) {
  const std::string whole = ": this holds for the whole sweep";
  const Words search = {"hydra/sweeper=optuna", "x=int(interval(1,5))"};
  expect_refused({"hydra/launcher=local", "x=1,2", "hydra.launcher.n_jobs=${x}"}, "hydra.launcher.n_jobs" + whole);
  expect_refused(search + Words{"hydra/launcher=submitit_slurm", "hydra.launcher.array_parallelism=${x}"},
                 "hydra.launcher.array_parallelism" + whole);
  expect_refused(search + Words{"hydra.sweeper.sampler.seed=${x}"}, "hydra.sweeper.sampler.seed" + whole);
  expect_refused({"x=1,2", "ladon.sweep.retries=${x}"}, "ladon.sweep.retries" + whole);
  expect_refused({"hydra/launcher=submitit_slurm", "x=1,0", "hydra.launcher.nodes=${x}"}, "in job #1 : x=0");

  write_trials("x: 1", "hydra: {sweeper: {params: {x: '1,2'}}}");
  expect_refused({"+trial=a,b"}, "conf/trial/b.yaml:2: hydra.sweeper.params" + whole);
  write_trials("x: 1", "defaults: [override /hydra/sweeper: optuna]");
  expect_refused({"+trial=a,b"}, "as in hydra/sweeper=NAME");
  succeed({"-m", "+trial=a,b", "hydra/sweeper=basic"});
}

TEST_F(SweptSettings, AJobBeyondTheFirstCheckFailsAlone) {
  const Words late = {"-m", "x=range(66)", "hydra/launcher=local", "+n65=3",
                      "hydra.launcher.n_jobs='${oc.select:n${x},2}'"};
  const RunResult result = run(late + Words{"--", "true"});
  EXPECT_TRUE(has(result.err, "job #65 failed") && has(result.err, "hydra.launcher.n_jobs: this holds for the whole"));
  EXPECT_TRUE(result.err.ends_with("error: 1 of 66 jobs failed\n")) << result.err;

  const RunResult resumed = run({"--resume", "sweep"});
  EXPECT_EQ(resumed.status, 0);
  EXPECT_TRUE(has(resumed.err, "warning: ") && has(resumed.err, "hydra.launcher.n_jobs: this holds for the whole"));
}

TEST_F(SweptSettings, AnObjectiveOfASweptOptionGetsAWarning) {
  write_trials("ladon: {direction: maximize}", "optimized_metric: f1");
  const RunResult result = run({"-m", "+trial=a,b"});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(has(result.err, "warning: conf/trial/a.yaml:2: ladon.direction: this holds for the whole sweep"));
  EXPECT_TRUE(has(result.err, "warning: conf/trial/b.yaml:2: optimized_metric: this holds for the whole sweep"));
}

TEST_F(SweptSettings, ParamsMayReferToTheDefaultsOfTheirKeys) {
  work.write("conf/around.yaml", "defaults: [config, _self_]\nhydra: {sweeper: {params: {x: '${x},5'}}}\n");
  EXPECT_EQ(succeed({"-m", "-cn", "around", "--dry-run"}), "#0 : x=0\n#1 : x=5\n");
}

TEST_F(SweptSettings, NullLeavesAnOptionOfSbatchOut) {
  Words nulls;
  for (const std::string key : {"timeout_min", "tasks_per_node", "nodes", "name"})
    nulls.push_back("hydra.launcher." + key + "=null");
  succeed(sweep + nulls +
          Words{"hydra.launcher.signal_delay_s=null", "hydra.launcher.array_parallelism=null",
                "hydra.launcher.additional_parameters=null"});
  EXPECT_TRUE(accepted().starts_with("--parsable --array=0-0 --requeue --open-mode=append --output=")) << accepted();
  succeed(Words{"-m", "hydra/launcher=submitit_local", "hydra.sweep.dir=here"} + nulls);
}

}  // namespace
}  // namespace ladon::test
