// Searches, through the program and through the Sweeper interface.

#include <algorithm>
#include <set>

#include <ladon/registry.h>
#include <ladon/sweeper.h>

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

using Search = Sweeps;

Words optuna(int trials, int parallel = 1, const std::string& sampler = "tpe") {
  return {"-m",
          "hydra/sweeper=optuna",
          "hydra/sweeper/sampler=" + sampler,
          "hydra/launcher=local",
          "hydra.launcher.n_jobs=3",
          "hydra.sweeper.n_trials=" + std::to_string(trials),
          "hydra.sweeper.n_jobs=" + std::to_string(parallel)};
}

/// The values of one key in the lines of --dry-run.
std::vector<double> drawn(const std::string& lines, const std::string& key) {
  std::vector<double> values;
  for (std::size_t at = lines.find(" " + key + "="); at != std::string::npos; at = lines.find(" " + key + "=", at + 1))
    values.push_back(std::stod(lines.substr(at + key.size() + 2, 30)));
  return values;
}

TEST_F(Search, DrawsEachKindOfParameterOnItsScale) {
  const std::string lines = succeed(
      optuna(200, 1, "random") + Words{"--dry-run", "hydra.sweeper.sampler.seed=1", "+rate=tag(log,interval(1e-6,1))",
                                       "x=interval(-1,1)", "+whole=int(interval(1,3))", "+even=range(10,0,-4)",
                                       "+tenth=range(0,0.3,0.1)", "optim=sgd,adam", "name=fixed"});
  const auto set_of = [&](const std::string& key) {
    const std::vector<double> values = drawn(lines, key);
    return std::set<double>(values.begin(), values.end());
  };
  EXPECT_EQ(set_of("+whole"), (std::set<double>{1, 2, 3}));
  EXPECT_EQ(set_of("+even"), (std::set<double>{2, 6, 10}));
  EXPECT_EQ(set_of("+tenth"), (std::set<double>{0, 0.1, 0.2}));
  EXPECT_NEAR(std::ranges::count_if(drawn(lines, "+rate"), [](double rate) { return rate < 1e-3; }), 100, 25);
  EXPECT_NEAR(std::ranges::count_if(drawn(lines, "x"), [](double x) { return x < 0; }), 100, 25);
  EXPECT_NEAR(count(lines, "optim=adam name=fixed\n"), 100, 25);
}

TEST_F(Search, TheGridSamplerTriesEachCombinationOnce) {
  work.write(
      "conf/old.yaml",
      "defaults: [config, _self_]\nhydra: {sweeper: {search_space: {x: {type: int, low: 2, high: 6, step: 2}}}}\n");
  const std::string lines = succeed(optuna(100, 1, "grid") + Words{"--dry-run", "-cn", "old", "optim=glob(*)"});
  EXPECT_EQ(count(lines, "\n"), 6);
  for (const std::string x : {"2", "4", "6"})
    EXPECT_TRUE(has(lines, "x=" + x + " optim=sgd\n") && has(lines, "x=" + x + " optim=adam\n")) << lines;
}

TEST_F(Search, AParallelSearchThatIsKilledEqualsAnUndisturbedOne) {
  const Words search =
      optuna(24, 3) + Words{"hydra.sweeper.sampler.seed=7", "x=interval(-10,10)", "optim=sgd,adam", "steps=1"};
  succeed(search + Words{"hydra.sweep.dir=calm"});
  const Config best(load(work.path() / "calm/optimization_results.yaml"));
  EXPECT_EQ(best.get<std::string>("name"), "optuna");
  EXPECT_NEAR(best.get<double>("best_params.x"), 3, 0.5);
  EXPECT_EQ(best.get<double>("best_value"), std::pow(best.get<double>("best_params.x") - 3, 2) +
                                                (best.get<std::string>("best_params.optim") == "adam" ? 0.25 : 0.5));

  work.write("marks/ledger", "");
  const auto ladon = start(search + Words{"hydra.sweeper.n_trials=20"});
  ASSERT_TRUE(await("#13 starts"));
  kill(ladon->pid(), SIGKILL);
  ladon->wait();
  succeed({"--resume", "sweep", "hydra.sweeper.n_trials=24"});
  EXPECT_EQ(work.read("sweep/results.csv"), work.read("calm/results.csv"));
}

TEST_F(Search, FailedAndNanTrialsDoNotEndIt) {
  const Words job = script(
      R"(case $1 in 0|5) exit 1;; 1|9) v=NaN;; *) v=$1;; esac; echo "{\"a\": $v, \"b\": 0}" >metrics.json)", {"${x}"});
  const Words search =
      optuna(10, 2) + Words{"x=range(10)", "hydra.sweeper.direction=maximize",
                            "hydra.sweeper.sampler.n_startup_trials=2", "hydra.sweeper.sampler.seed=1"};
  const RunResult result = run(search + Words{"+optimized_metric=a"} + job);
  EXPECT_TRUE(result.err.ends_with("error: 2 of 10 jobs failed\n")) << result.err;
  EXPECT_EQ(work.read("sweep/optimization_results.yaml"), "name: optuna\nbest_params:\n  x: 8\nbest_value: 8.0\n");

  EXPECT_TRUE(has(run(search + job).err,
                  "nothing says which to optimise\n  add ladon.objective=NAME to that command, with one of: a, b"));
  EXPECT_TRUE(has(run({"--resume", "sweep", "ladon.objective=a"}).out, "; highest a first"));
  EXPECT_TRUE(has(run(search + Words{"ladon.objective=c"} + job).err, "no trial has the objective 'c'"));
  EXPECT_TRUE(has(run(search + Words{"hydra.sweeper.max_failure_rate=0.1", "--", "false"}).err,
                  "more than the sweeper allows"));
}

TEST_F(Search, RefusesWhatItCannotSearch) {
  for (const auto& [args, message] : std::vector<std::pair<Words, std::string>>{
           {optuna(2), "the search has no parameters"},
           {optuna(2) + Words{"x=tag(log,interval(0,1))"}, "must be above 0"},
           {optuna(2) + Words{"x=interval(2,1)"}, "start is above its end"},
           {optuna(2, 1, "grid") + Words{"x=interval(0,1)"}, "cannot list the values"},
           {optuna(2, 1, "cmaes") + Words{"x=1,2"}, "there is no target 'optuna.samplers.CmaEsSampler'"},
           {optuna(2) + Words{"x=1,2", "hydra.sweeper.storage=sqlite"}, "--resume continues it"}}) {
    const RunResult result = run(args);
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(has(result.err, message));
  }
  EXPECT_FALSE(work.has("sweep"));
}

TEST_F(Search, RunsTheLightningTemplatesSearchAsItIs) {
  if (!shared_dir()) GTEST_SKIP() << "the conformance trees are not beside this checkout";
  options.env["PROJECT_ROOT"] = work.path();
  succeed(Words{"-cp", *shared_dir() / "conformance/trees/lightning-template", "-cn", "train",
                "hparams_search=mnist_optuna", "hydra.sweep.dir=sweep"} +
          script(R"(echo "{\"val/acc_best\": $1, \"loss\": 1}" >metrics.json)", {"${model.optimizer.lr}"}));
  const Value best = load(work.path() / "sweep/optimization_results.yaml");
  EXPECT_GT(Config(best).get<double>("best_value"), 0.09);
  EXPECT_EQ(Config(best)["best_params"].items().size(), 5);
  EXPECT_EQ(count(work.read("sweep/results.csv"), ",done,"), 20);
}

TEST_F(Search, APluginCanAddASweeper) {
  work.write("conf/hydra/sweeper/climb.yaml", "_target_: stranger.Climb\n");
  succeed({"-m", "hydra/sweeper=climb", "x=interval(0.25,9)", "steps=1"});
  EXPECT_EQ(work.read("sweep/5/.hydra/overrides.yaml"), "- x=3.75\n- steps=1\n");
  EXPECT_EQ(work.read("sweep/optimization_results.yaml"), "name: climb\nbest_params:\n  x: 3.25\nbest_value: 0.5625\n");
  EXPECT_TRUE(has(run({"-m", "hydra/sweeper=climb", "x=interval(0,1)", "hydra.sweep.dir=narrow"}).err,
                  "the sweeper gave 2 for 'x', which goes from 0 to 1"));
}

TEST(Tpe, BeatsRandomSearchOnMixedParameters) {
  Registry registry({ladon_program().parent_path() / "../lib/ladon/plugins"});
  const std::vector<Dimension> parameters = {{.name = "rate", .low = 1e-6, .high = 1, .log = true},
                                             {.name = "layers", .low = 1, .high = 20, .step = 1},
                                             {.name = "kind", .choices = {"a", "b", "c", "d"}, .high = 3, .step = 1}};
  const auto median_loss = [&](const std::string& sampler) {
    std::vector<double> bests;
    for (std::uint64_t seed = 0; seed < 9; ++seed) {
      const auto sweeper = registry.instantiate<Sweeper>(
          Config(parse_yaml("{_target_: ladon.search.Search, sampler: " + sampler + "}")));
      sweeper->start(parameters, seed);
      std::vector<Trial> trials;
      while (trials.size() < 50) {
        const Point at = sweeper->propose(trials.size(), trials);
        trials.push_back({at, std::abs(std::log10(at[0]) + 4) + std::abs(at[1] - 15) / 4 + (at[2] == 2 ? 0 : 1)});
      }
      bests.push_back(*std::ranges::min(trials, {}, &Trial::loss).loss);
    }
    std::ranges::sort(bests);
    return bests[4];
  };
  const double random = median_loss("{_target_: ladon.search.Random}");
  EXPECT_LT(median_loss("{_target_: ladon.search.Tpe}"), random / 2);
  EXPECT_LT(median_loss("{_target_: ladon.search.Tpe, multivariate: true}"), random / 2);
}

}  // namespace
}  // namespace ladon::test
