// Replicates and several objectives, in grids and in searches.

#include <algorithm>
#include <numbers>

#include <ladon/detail/pareto.h>
#include <ladon/registry.h>
#include <ladon/sweeper.h>

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

using Replicates = Sweeps;
using Objectives = Sweeps;

/// A command whose metrics.json is `object`, in which `$1` and `$2` are the values of `x` and `seed`.
Words giving(const std::string& object) {
  return {"--", "sh", "-c", "echo " + object + " >$LADON_OUTPUT_DIR/metrics.json", "sh", "${x}", "${oc.select:seed,0}"};
}

/// The best single job has x=2, and the best mean has x=1.
const Words lucky_seed = giving(R"({\"loss\": $(($1 == 2 ? 10 * $2 : 2 + $1 + $2))})");
const Words trade_off = giving(R"({\"cost\": $1, \"gain\": $(($1 == 2 ? 0 : $1 + $2))})");

Words searching(int trials, const std::string& sampler) {
  return two_at_once + Words{"-m", "hydra/sweeper=optuna", "hydra/sweeper/sampler=" + sampler,
                             "hydra.sweeper.n_trials=" + std::to_string(trials)};
}

TEST_F(Replicates, AGridIsRankedByTheMeanOverItsSeeds) {
  const std::string out = succeed(Words{"-m", "x=2,1", "+seed=0,1,2"} + lucky_seed);
  EXPECT_TRUE(has(out, "x  n  loss     jobs\n1  3  4 ± 1    3-5\n2  3  10 ± 10  0-2\n"));
  EXPECT_TRUE(has(out, "The best two are within the noise"));
  EXPECT_EQ(work.read("sweep/groups.csv"), "x,n,loss_mean,loss_std,left_out\n1,3,4,1,\n2,3,10,10,\n");
  EXPECT_TRUE(work.read("sweep/results.csv").starts_with("job,status,x,seed,loss,folder\n0,done,2,0,0,0\n"));

  const Config report(parse_json(succeed({"--report", "sweep", "--format", "json"})));
  EXPECT_EQ(report.get<double>("groups.1.metrics.loss.std"), 10);
  EXPECT_EQ(report.get<double>("lead.difference"), 6);
  EXPECT_TRUE(report.get<bool>("lead.within_noise"));
  EXPECT_TRUE(has(succeed({"--report", "sweep", "ladon.sweep.replicates=[]"}), "job  status  x  seed  loss\n0 "));
  EXPECT_TRUE(has(succeed({"--report", "sweep", "ladon.sweep.replicates=[x]"}), "seed  n  loss"));
  EXPECT_TRUE(has(run({"--report", "sweep", "ladon.sweep.replicates=[sed]"}).err, "did you mean 'seed'?"));
}

TEST_F(Replicates, OtherKeysMustBeNamed) {
  const Words sweep = {"-m", "x=1,2", "+split.seed=0,1", "steps=1"};
  EXPECT_TRUE(has(succeed(sweep), "add 'ladon.sweep.replicates=[split.seed]' to --report"));
  const RunResult result = run(sweep + Words{"ladon.sweep.replicates=[split.seed,fold]"});
  EXPECT_TRUE(has(result.out, "2  2  1.5 ± 0  2-3\n"));
  EXPECT_TRUE(has(result.err, "'fold' is not swept, so it makes no replicates"));
}

TEST_F(Replicates, ASearchOptimisesTheMean) {
  const Words search = searching(3, "grid") + Words{"x=1,2,3", "+seed=0,1,2"};
  const RunResult unaware = run(search + lucky_seed);
  EXPECT_TRUE(has(unaware.err, "warning: the search treats 'seed' as a parameter"));
  EXPECT_EQ(count(work.read("sweep/results.csv"), ",done,"), 3);
  EXPECT_TRUE(has(run({"--resume", "sweep", "ladon.sweep.replicates=[seed]"}).err, "keeps its replicates"));

  const RunResult result = run(search + Words{"ladon.sweep.replicates=[seed]"} + lucky_seed);
  EXPECT_FALSE(has(result.err, "warning"));
  EXPECT_EQ(count(work.read("sweep/results.csv"), ",done,"), 9);
  EXPECT_EQ(work.read("sweep/optimization_results.yaml"), "name: optuna\nbest_params:\n  x: 1\nbest_value: 4.0\n");
  EXPECT_TRUE(has(run({"--resume", "sweep", "seed=0,1,2,3"}).err, "a resumed search keeps its parameters"));
}

TEST_F(Replicates, ATrialThatLosesAReplicateCannotWin) {
  const RunResult result = run(searching(2, "grid") + Words{"x=1,2", "+seed=0,1", "ladon.sweep.replicates=[seed]"} +
                               giving(R"({\"loss\": $(($1 / ($1 - $2)))})"));
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(work.read("sweep/optimization_results.yaml"), "name: optuna\nbest_params:\n  x: 2\nbest_value: 1.5\n");
}

TEST_F(Replicates, ASearchWithSeveralObjectivesThatIsKilledEqualsAnUndisturbedOne) {
  const Words search = searching(14, "motpe") + Words{"x=int(interval(0,1000))",
                                                      "+seed=0,1,2",
                                                      "ladon.sweep.replicates=[seed]",
                                                      "hydra.sweeper.direction=[minimize,minimize]",
                                                      "ladon.objective=[a,b]",
                                                      "hydra.sweeper.sampler.seed=3",
                                                      "hydra.sweeper.sampler.n_startup_trials=4"};
  const Words job = script(R"(echo "$3 starts" >>$MARKS/ledger
      echo "{\"a\": $(($1 + $2)), \"b\": $((($1 - 300) * ($1 - 300 + $2)))}" >metrics.json)",
                           {"${x}", "${seed}", "${id}"});
  succeed(search + Words{"hydra.sweep.dir=calm"} + job);
  work.write("marks/ledger", "");
  Words args = search + job;
  for (const int number : {4, 13, 17, 24, 31}) {
    const auto ladon = start(args);
    ASSERT_TRUE(await("#" + std::to_string(number) + " starts"));
    kill(ladon->pid(), SIGKILL);
    ladon->wait();
    args = {"--resume", "sweep"};
  }
  succeed(args);
  for (const std::string file : {"results.csv", "groups.csv", "optimization_results.yaml"})
    EXPECT_EQ(work.read("sweep/" + file), work.read("calm/" + file));
}

TEST_F(Objectives, AGridShowsItsParetoFront) {
  const std::string out =
      succeed(Words{"-m", "x=1,2,3", "ladon.objective=[cost,gain]", "ladon.direction=[minimize,maximize]"} + trade_off);
  EXPECT_TRUE(has(out, "3 of 3 jobs done; front 1 is the Pareto front of lowest cost and highest gain, with 2 jobs\n"));
  EXPECT_EQ(work.read("sweep/results.csv"),
            "job,status,x,cost,gain,folder,front\n0,done,1,1,1,0,1\n2,done,3,3,3,2,1\n1,done,2,2,0,1,2\n");
  EXPECT_TRUE(has(succeed({"--report", "sweep", "ladon.objective=gain"}), "; highest gain first"));
}

TEST_F(Objectives, ASearchWritesItsFrontAsHydraDoes) {
  const Words search = searching(3, "grid") + Words{"x=1,2,3", "hydra.sweeper.direction=[maximize,minimize]"};
  EXPECT_TRUE(has(run(search + trade_off).err, "nothing says which metrics they are for"));
  succeed({"--resume", "sweep", "ladon.objective=[gain,cost]"});
  const Value front = parse_yaml(
      "{name: optuna, solutions: [{params: {x: 3}, values: [3.0, 3.0]}, {params: {x: 1}, values: [1.0, 1.0]}]}");
  EXPECT_EQ(load(work.path() / "sweep/optimization_results.yaml"), front);
  succeed(search + Words{"+optimized_metric=[gain,cost]"} + trade_off);
  EXPECT_EQ(load(work.path() / "sweep/optimization_results.yaml"), front);
}

TEST_F(Objectives, FaultsAreRefusedBeforeAnyJobRuns) {
  const Words search = searching(2, "nsgaii") + Words{"x=1,2"};
  for (const auto& [args, message] : std::vector<std::pair<Words, std::string>>{
           {search + Words{"ladon.objective=[loss,acc]"}, "'hydra.sweeper.direction=[minimize,maximize]'"},
           {search + Words{"hydra.sweeper.direction=[minimize,minimize]", "ladon.objective=a"}, "has 2 directions"},
           {search + Words{"hydra.sweeper.direction=[]"}, "at least one direction"},
           {search + Words{"hydra.sweeper.direction=[minimize,up]"}, "found the string 'up'"},
           {search + Words{"+seed=interval(0,9)", "ladon.sweep.replicates=[seed]"}, "so they must be listed"},
           {{"-m", "ladon.objective=a,b"}, "for a list, write 'ladon.objective=[A,B]'"},
           {{"ladon.direction=maximise"}, "did you mean 'maximize'?"}}) {
    const RunResult result = run(args);
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(has(result.err, message));
  }
  EXPECT_FALSE(work.has("sweep"));
}

/// The area that a sampler's trials dominate on Zitzler, Deb and Thiele's first problem, below the point (1, 4).
double dominated_area(Registry& registry, const std::string& sampler, std::uint64_t seed) {
  const auto sweeper = registry.instantiate<Sweeper>(
      Config(parse_yaml("{_target_: ladon.search.Search, direction: [minimize, minimize], sampler: " + sampler + "}")));
  sweeper->start(std::vector<Dimension>(4, {.high = 1}), seed);
  std::vector<Trial> trials;
  std::vector<std::vector<double>> losses;
  while (trials.size() < 80) {
    const Point at = sweeper->propose(trials.size(), trials);
    const double height = 1 + 3 * (at[1] + at[2] + at[3]);
    losses.push_back({at[0], height - std::sqrt(at[0] * height)});
    trials.push_back({at, at[0], losses.back()});
  }
  double area = 0;
  double ceiling = 4;
  const std::vector<std::size_t> front = detail::pareto_fronts(losses)[0];
  for (const std::size_t point : front) {
    area += (1 - losses[point][0]) * std::max(ceiling - losses[point][1], 0.0);
    ceiling = std::min(ceiling, losses[point][1]);
  }
  return area;
}

TEST(Samplers, GetCloserToTheParetoFrontThanRandomSearch) {
  Registry registry({ladon_program().parent_path() / "../lib/ladon/plugins"});
  const auto median_shortfall = [&](const std::string& sampler) {
    std::vector<double> shortfalls;
    for (std::uint64_t seed = 0; seed < 7; ++seed)
      shortfalls.push_back(11.0 / 3 - dominated_area(registry, sampler, seed));
    std::ranges::sort(shortfalls);
    return shortfalls[3];
  };
  const double random = median_shortfall("{_target_: ladon.search.Random}");
  EXPECT_LT(median_shortfall("{_target_: optuna.samplers.MOTPESampler}"), random / 2);
  EXPECT_LT(median_shortfall("{_target_: optuna.samplers.NSGAIISampler, population_size: 10}"), random / 2);
}

TEST(Samplers, TpeApproachesAFrontOfThreeObjectives) {
  // The front is an eighth of the unit sphere, and the last four parameters set how far outside it a trial lies.
  Registry registry({ladon_program().parent_path() / "../lib/ladon/plugins"});
  const auto sweeper =
      registry.instantiate<Sweeper>(Config(parse_yaml("{_target_: ladon.search.Search, direction: [minimize, minimize, "
                                                      "minimize], sampler: {_target_: ladon.search.Tpe}}")));
  int close_and_off_the_rim = 0;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    sweeper->start(std::vector<Dimension>(6, {.high = std::numbers::pi / 2}), seed);
    std::vector<Trial> trials;
    while (trials.size() < 80) {
      const Point at = sweeper->propose(trials.size(), trials);
      double radius = 1;
      for (const double angle : std::span(at).subspan(2)) radius += std::pow(angle / std::numbers::pi * 2 - 0.5, 2);
      const std::vector losses = {radius * std::cos(at[0]) * std::cos(at[1]),
                                  radius * std::cos(at[0]) * std::sin(at[1]), radius * std::sin(at[0])};
      trials.push_back({at, losses[0], losses});
      close_and_off_the_rim += radius < 1.1 && std::ranges::min(losses) > 0.1 ? 1 : 0;
    }
  }
  EXPECT_GT(close_and_off_the_rim, 30) << "random search finds about 8";
}

}  // namespace
}  // namespace ladon::test
