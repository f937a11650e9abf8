// A program written against release 0.2, with what its public headers added to those of 0.1.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <set>
#include <unordered_map>
#include <variant>

#include <gtest/gtest.h>

#include <ladon/ladon.h>
#include <ladon/spdlog.h>

#include "tests/support/support.h"

namespace release_0_2 {

namespace fs = std::filesystem;
using ladon::Config;
using ladon::Map;
using std::chrono::milliseconds;

struct Server {
  std::set<int> ports = {80};
  std::array<double, 2> range = {0, 1};
  std::pair<std::string, int> owner;
  std::tuple<int, bool> flags;
  std::unordered_map<std::string, int> limits;
  std::map<int, std::string> pages;
  std::variant<std::monostate, int, std::string> workers;
  milliseconds timeout{30};
};
LADON_DESCRIBE(Server, ports, range, owner, flags, limits, pages, workers, timeout);

struct Retry {
  std::chrono::seconds pause{1};
};

void describe(ladon::Fields& field, Retry& retry) {
  using std::chrono::minutes;
  field("pause", retry.pause).min(milliseconds(500)).above(milliseconds(0)).max(minutes(5)).below(minutes(6));
}

TEST(Release_0_2, StandardTypesAsFields) {
  const Config config(ladon::parse_yaml(
      "server: {ports: [443, 80], range: [1, 2.5], owner: [www, 33], flags: [1, true], limits: {files: 9},\n"
      "         pages: {404: gone}, workers: all, timeout: 1.5s}\n"
      "short: {pause: 5min}\nlong: {pause: 2h}\n"));
  const auto server = config.get<Server>("server");
  EXPECT_EQ(server.ports, (std::set{80, 443}));
  EXPECT_EQ(server.range, (std::array{1.0, 2.5}));
  EXPECT_TRUE(server.owner.first == "www" && server.owner.second == 33 && server.flags == std::tuple(1, true));
  EXPECT_TRUE(server.limits.at("files") == 9 && server.pages.at(404) == "gone");
  EXPECT_EQ(std::get<std::string>(server.workers), "all");
  EXPECT_EQ(server.timeout.count(), 1500);
  EXPECT_EQ(config.get<Retry>("short").pause.count(), 300);
  EXPECT_THROW(config.get<Retry>("long"), ladon::ConfigError);

  using Kind = ladon::Type::Kind;
  EXPECT_EQ(ladon::Codec<milliseconds>::type().kind, Kind::duration);
  EXPECT_EQ(ladon::Codec<std::monostate>::type().kind, Kind::null);
  EXPECT_EQ(ladon::Codec<decltype(server.range)>::type().kind, Kind::array);
  EXPECT_EQ(ladon::Codec<decltype(server.ports)>::type().kind, Kind::set);
  EXPECT_EQ(ladon::Codec<decltype(server.flags)>::type().kind, Kind::tuple);
  EXPECT_EQ(ladon::Codec<decltype(server.pages)>::type().kind, Kind::integer_map);
  EXPECT_EQ(ladon::Codec<decltype(server.workers)>::type().kind, Kind::variant);
}

struct Box {
  Box(double width, int rows, std::string label, std::unique_ptr<Box> inner)
      : area(width * rows + (inner ? inner->area : 0)), name(std::move(label)) {}

  double area;
  std::string name;
};

TEST(Release_0_2, AClassIsRegisteredByItsConstructorsArguments) {
  ladon::Registry registry;
  registry.add<Box>("Box", ladon::arg<double>("width").help("In metres").above(0).below(100).alias("w"),
                    ladon::arg("rows", 2).min(1).max(9), ladon::arg("label", "box").choices({"box", "crate"}),
                    ladon::arg<std::unique_ptr<Box>>("inner", {}));
  const auto box = registry.get<std::unique_ptr<Box>>(
      Config(ladon::parse_yaml("{_target_: Box, w: 1.5, inner: {_target_: Box, width: 1, rows: 4}}")));
  EXPECT_EQ(box->area, 7);
  EXPECT_EQ(box->name, "box");
  EXPECT_THROW(registry.instantiate<Box>(Config(Map{{"_target_", "Box"}})), ladon::ConfigError);
}

TEST(Release_0_2, ComposingByTheRulesOfHydra_1_1) {
  const ladon::test::TempDir tree;
  tree.write("config.yaml", "defaults: [optim: sgd]\n");
  tree.write("optim/sgd.yaml", "# @package _group_\nlr: 0.5\n");
  EXPECT_EQ(ladon::compose_as("1.1", tree.path(), "config").get<double>("optim.lr"), 0.5);
  EXPECT_EQ(ladon::compose_as("1.1", tree.path(), "config", {"optim.lr=2"}, {}).get<double>("optim.lr"), 2);
}

/// Prunes a job that is behind one that is done.
struct Behind : ladon::Pruner {
  bool should_prune(const ladon::LearningCurve& job, std::span<const ladon::LearningCurve> others) const override {
    const ladon::LearningCurve::Point& newest = job.points.back();
    return std::ranges::any_of(others, [&](const ladon::LearningCurve& other) {
      return other.is_done && newest.step == job.last_step() && other.best_until(newest.step) < newest.loss;
    });
  }
};

/// Runs each job here, and notes the setting that the job has for itself.
struct Noting : ladon::Launcher {
  struct Options {
    int gpus = 0;
  };
  explicit Noting(Options /*options*/) {}

  static void declare(ladon::Uses& use) { use.reads<int>("hydra.launcher.gpus"); }
  void run(ladon::JobQueue& queue) override {
    std::string gpus;
    while (const std::optional<ladon::JobNumber> job = queue.take()) {
      gpus += queue.launcher_settings(*job).value().get<std::string>("gpus");
      waitpid(queue.fork_job(*job, {}), nullptr, 0);
      queue.finish(*job, {});
    }
    ladon::write_file("gpus", gpus);
  }
};
LADON_DESCRIBE(Noting::Options, gpus);

/// Its second point is the sum of the first one's losses.
struct TwoGoals : ladon::Sweeper {
  Plan start(const std::vector<ladon::Dimension>& /*parameters*/, std::uint64_t /*seed*/) override {
    return {.name = "own", .trials = 2, .most_failures = {}, .maximizes_each = {false, true}};
  }
  ladon::Point propose(std::uint64_t /*number*/, std::span<const ladon::Trial> earlier) override {
    return {earlier.empty() ? 3 : earlier[0].losses.at(0) + earlier[0].losses.at(1)};
  }
};

ladon::Metrics run_job(ladon::Job& job) {
  ladon::declare_data(fs::path("data") / "rows");
  spdlog::info("A line of the program's own");
  const auto x = job.config().get<double>("optim.x");
  job.log_metrics(1, {{"loss", x}});
  if (job.config().get("waits", false) && x > 1 && ladon::test::eventually([&] { return job.should_stop(); })) {
    job.stop();
  }
  return {{"loss", x}, {"gain", 2 * x}};
}

class Release_0_2_Program : public testing::Test {
 protected:
  Release_0_2_Program() {
    work.write("data/rows", "1\n");
    work.write("optim/sgd.yaml", "# @package _group_\nx: 1\n");
    work.write("config.yaml",
               "defaults: [optim: sgd, _self_]\nwaits: false\n"
               "hydra: {job: {name: job, chdir: false}, run: {dir: run}, sweep: {dir: sweep}}\n");
  }

  /// In a child, since ladon::main takes over the log and the signals.
  int run(std::vector<const char*> args) const {
    args.insert(args.begin(), "program");
    const pid_t child = fork();
    if (child == 0) {
      fs::current_path(work.path());
      ladon::log::capture_spdlog();
      const auto add_targets = [](ladon::Registry& registry) {
        registry.add<ladon::Pruner, Behind>("Behind");
        registry.add<ladon::Launcher, Noting>("Noting");
        registry.add<ladon::Sweeper, TwoGoals>("TwoGoals");
      };
      const ladon::Program program{
          .config_path = ".", .config_name = "config", .add_targets = add_targets, .version_base = "1.1"};
      _exit(ladon::main(static_cast<int>(args.size()), args.data(), program, run_job));
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }

  ladon::test::TempDir work;
};

TEST_F(Release_0_2_Program, LogsThroughItsOwnSpdlogAndDeclaresItsData) {
  ASSERT_EQ(run({}), 0);
  EXPECT_TRUE(work.read("run/job.log").find("A line of the program's own") != std::string::npos);
  work.write("data/rows", "2\n");
  ASSERT_EQ(run({"--resume", "run"}), 0);
  EXPECT_TRUE(work.read("run/job.log").find("data/rows") != std::string::npos) << work.read("run/job.log");
}

TEST_F(Release_0_2_Program, HasAPruner) {
  ASSERT_EQ(run({"-m", "optim.x=1,2", "waits=true", "ladon.objective=loss", "ladon.sweep.pruner=Behind"}), 0);
  EXPECT_TRUE(work.read("sweep/results.csv").find("1,pruned") != std::string::npos) << work.read("sweep/results.csv");
}

TEST_F(Release_0_2_Program, HasALauncherWithSettingsForEachJob) {
  work.write("hydra/launcher/own.yaml", "_target_: Noting\ngpus: ${optim.x}\n");
  ASSERT_EQ(run({"-m", "hydra/launcher=own", "optim.x=4,8"}), 0);
  EXPECT_EQ(work.read("gpus"), "48");
}

TEST_F(Release_0_2_Program, HasASweeperForSeveralObjectives) {
  work.write("hydra/sweeper/own.yaml", "_target_: TwoGoals\n");
  ASSERT_EQ(run({"-m", "hydra/sweeper=own", "optim.x=interval(-9,9)", "ladon.objective=[loss,gain]"}), 0);
  EXPECT_EQ(Config(ladon::load(work.path() / "sweep/1/metrics.json")).get<double>("loss"), -3);
}

}  // namespace release_0_2
