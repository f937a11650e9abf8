// Warnings about settings that would have no effect, and about a direction that nobody has set.

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

using IdleSettings = Sweeps;

TEST_F(IdleSettings, EachGetsOneWarningThatNamesIt) {
  const std::string no_effect = ": this has no effect: ";
  for (const auto& [args, message] : std::vector<std::pair<Words, std::string>>{
           {{"hydra/launcher=submitit_slurm"}, "hydra.launcher: the launcher has no effect without --multirun"},
           {{"hydra/sweeper=optuna"}, "hydra.sweeper: the sweeper and its params have no effect without --multirun"},
           {{"+hydra.sweeper.params={x:'1,2'}"}, "the sweeper and its params have no effect"},
           {{"hydra.sweep.dir=there"}, "'hydra.sweep.dir=there': this setting counts only in a sweep"},
           {{"ladon.sweep.retries=1"}, "'ladon.sweep.retries=1': this setting counts only in a sweep"},
           {{"+hydra.job.chdirr=true"}, "'+hydra.job.chdirr=true': there is no such setting"},
           {{"hydra.runtime.output_dir=there"}, "hydra.runtime.output_dir" + no_effect},
           {{"+hydra.job_logging.loggers.x.level=DEBUG"}, "hydra.job_logging.loggers.x.level" + no_effect},
           {{"+hydra.job_logging.handlers.file.maxBytes=9"}, "handlers.file.maxBytes" + no_effect},
           {{"ladon.tf32=true", "--", "true"}, "ladon.tf32" + no_effect},
           {{"-m", "hydra.run.dir=there"}, "no effect in a sweep; its folder is hydra.sweep.dir"},
           {{"-m", "hydra.mode=RUN"}, "no effect beside --multirun"},
           {{"-m", "x=tag(log,range(1,3))"}, "the tag 'log' has no effect in a grid"},
           {{"-m", "+hydra.sweeper.n_trials=5"}, "hydra.sweeper.n_trials" + no_effect},
           {{"-m", "hydra/launcher=joblib", "hydra.launcher.batch_size=2"}, "hydra.launcher.batch_size" + no_effect},
           {{"-m", "x=1,2", "hydra/launcher=submitit_local", "hydra.launcher.mem_gb=${x}"}, "mem_gb" + no_effect},
           {{"-m", "x=1,2", "hydra/sweeper=optuna", "hydra.sweeper.study_name=s"}, "study_name" + no_effect}}) {
    const RunResult result = run(Words{"--check"} + args);
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(count(result.err, "warning: "), 1) << result.err;
    EXPECT_TRUE(has(result.err, message));
  }
}

TEST_F(IdleSettings, SettingsThatHaveAnEffectGetNone) {
  for (const Words& args : std::vector<Words>{
           {},
           {"hydra/job_logging=colorlog", "+hydra.job.env_set.A=b", "hydra.verbose=true"},
           {"+hydra.top=runs", "hydra.run.dir=${hydra.top}/one"},
           {"-m", "hydra.run.dir=there", "hydra.sweep.dir=${hydra.run.dir}"},
           {"-m", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "hydra.sweeper.max_batch_size=2"},
           {"-m", "hydra/launcher=submitit_local", "hydra/sweeper=optuna", "+hydra.sweeper.params={x:'1,2'}"}})
    EXPECT_EQ(run(Words{"--check"} + args).err, "");
}

TEST_F(IdleSettings, AConfigsLauncherGetsAWarningButNotInTheCmdShOfASweptJob) {
  work.write("conf/many.yaml", "defaults: [config, _self_, override hydra/launcher: local]\n");
  EXPECT_TRUE(has(run({"-cn", "many"}).err, "warning: hydra.launcher: the launcher has no effect without --multirun"));
  succeed({"-cn", "many", "-m", "x=1", "hydra.sweep.dir=sweep"});
  const RunResult again = run_program({"sh", work.path() / "sweep/0/cmd.sh"}, options);
  EXPECT_EQ(again.status, 0);
  EXPECT_FALSE(has(again.err, "--multirun"));
}

TEST_F(IdleSettings, RanksThatALauncherReplacesGetAWarning) {
  const RunResult result = run({"-m", "hydra/launcher=submitit_local", "hydra.launcher.tasks_per_node=2",
                                "ladon.nprocs=3", "+backend=sockets", "steps=1", "x=1"});
  EXPECT_TRUE(has(result.err, "warning: ladon.nprocs has no effect, since the launcher sets the number of ranks to 2"));
}

TEST_F(IdleSettings, AMisspeltKeyOfASearchSpaceIsRefused) {
  const RunResult result =
      run({"-m", "hydra/sweeper=optuna", "+hydra.sweeper.search_space={x:{type:int,low:1,high:9,stepp:2}}"});
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(has(result.err, "did you mean 'step'?"));
}

TEST_F(IdleSettings, ASearchWarnsBeforeItMinimisesWhatAGridWouldMaximise) {
  const auto search = [&](const Words& args) {
    return run(Words{"-m", "hydra/sweeper=optuna", "hydra/sweeper/sampler=grid", "x=1,2"} + args +
               script(R"(echo "{\"accuracy\": $1}" >metrics.json)", {"${x}"}));
  };
  const std::string warning = "warning: the search minimises 'accuracy', since no direction is set\n";
  for (const Words& args : {Words{}, Words{"ladon.objective=accuracy"}, Words{"+optimized_metric=accuracy", "--check"}})
    EXPECT_EQ(count(search(args).err, warning), 1);

  for (const auto& [setting, best] :
       {std::pair("hydra.sweeper.direction=minimize", 1), std::pair("hydra.sweeper.direction=maximize", 2),
        std::pair("ladon.direction=minimize", 1), std::pair("ladon.direction=maximize", 2)}) {
    EXPECT_FALSE(has(search({setting}).err, "warning"));
    EXPECT_EQ(Config(load(work.path() / "sweep/optimization_results.yaml")).get<int>("best_params.x"), best);
  }
  EXPECT_TRUE(has(search({"hydra.sweeper.direction=minimize", "ladon.direction=maximize"}).err,
                  "the sweeper is set to minimize"));
}

}  // namespace
}  // namespace ladon::test
