// Launchers and a sweeper that know only ladon's public headers.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include <ladon/launcher.h>
#include <ladon/plugin.h>
#include <ladon/pruner.h>
#include <ladon/sweeper.h>

namespace stranger {

/// Runs each job's command through `nice`.
struct Nice : ladon::Launcher {
  void run(ladon::JobQueue& queue) override {
    while (const auto job = queue.take()) {
      std::vector<std::string> words = queue.command(*job);
      words.insert(words.begin(), "nice");
      std::vector<char*> argv(words.size() + 1);
      std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
      pid_t pid = 0;
      if (posix_spawnp(&pid, argv[0], nullptr, nullptr, argv.data(), environ) == 0) waitpid(pid, nullptr, 0);
      queue.finish(*job, {});
    }
  }
};

/// Runs each job with its own `slot` in the variable SLOT.
struct Slots : ladon::Launcher {
  struct Options {
    int slot = 0;
    std::string pool;

    friend void describe(ladon::Fields& field, Options& options) {
      field("slot", options.slot);
      field("pool", options.pool);
    }
  };

  explicit Slots(const Options&) {}
  static void declare(ladon::Uses& use) { use.reads<int>("hydra.launcher.slot"); }

  void run(ladon::JobQueue& queue) override {
    while (const auto job = queue.take()) {
      const int slot = queue.launcher_settings(*job)->get<int>("slot");
      waitpid(queue.fork_job(*job, {.environment = {{"SLOT", std::to_string(slot)}}}), nullptr, 0);
      queue.finish(*job, {});
    }
  }
};

/// Climbs the first parameter in steps of 1, and steps back by a half from a trial that got worse.
struct Climb : ladon::Sweeper {
  Plan start(const std::vector<ladon::Dimension>& parameters, std::uint64_t) override {
    low = parameters[0].low;
    return {.name = "climb", .trials = 6};
  }
  ladon::Point propose(std::uint64_t number, std::span<const ladon::Trial> earlier) override {
    if (number == 0) return {low};
    const bool got_worse = number > 1 && earlier[number - 1].loss > earlier[number - 2].loss;
    return {earlier.back().point[0] + (got_worse ? -0.5 : 1)};
  }

  double low = 0;
};

struct Impatient : ladon::Pruner {
  bool should_prune(const ladon::LearningCurve& job, std::span<const ladon::LearningCurve>) const override {
    return job.last_step() >= 2;
  }
};

}  // namespace stranger

LADON_PLUGIN(registry) {
  registry.add<ladon::Launcher, stranger::Nice>("stranger.Nice");
  registry.add<ladon::Launcher, stranger::Slots>("stranger.Slots");
  registry.add<ladon::Sweeper, stranger::Climb>("stranger.Climb");
  registry.add<ladon::Pruner, stranger::Impatient>("stranger.Impatient");
}
