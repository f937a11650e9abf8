#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <ladon/fields.h>
#include <ladon/group.h>

namespace ladon {

class JobRuntime;
class MetricsLogger;

using Metrics = std::map<std::string, double>;

/// What one rank of a running job can see and do.
///
/// Compiled plugins rely on the layout of Job and Context, so neither may gain a data member. A new capability is a
/// member function that libladon defines over JobRuntime, which is private to it.
class Job {
 public:
  /// The runner fills this in. A test can fill it in too, to make a job without a runner.
  struct Context {
    Config config;
    std::filesystem::path output_dir;
    std::uint64_t seed = 0;
    bool deterministic = false;
    bool tf32 = false;
    int threads = 0;
    bool config_changed = false;
    std::shared_ptr<Group> group = std::make_shared<SoloGroup>();
    std::shared_ptr<Builder> builder;
    std::function<void(std::int64_t step, const Metrics&)> log_metrics = [](std::int64_t, const Metrics&) {};
    std::function<void(std::shared_ptr<MetricsLogger>)> add_logger = [](const std::shared_ptr<MetricsLogger>&) {};
    std::function<bool()> should_stop = [] { return false; };
    std::function<void()> stop = [] {};
  };

  explicit Job(Context context) : context_(std::move(context)) {}

  /// The composed config, without the `hydra` and `ladon` nodes.
  const Config& config() const { return context_.config; }
  /// The run folder, as an absolute path. It exists, and all ranks share it.
  const std::filesystem::path& output_dir() const { return context_.output_dir; }

  Group& group() const { return *context_.group; }
  int rank() const { return group().rank(); }
  /// The config's `seed` (0 without one) plus the rank.
  std::uint64_t seed() const { return context_.seed; }
  /// The config's `deterministic_behavior`.
  bool deterministic() const { return context_.deterministic; }
  /// `ladon.tf32`.
  bool tf32() const { return context_.tf32; }
  /// `ladon.threads`, or this rank's share of the cores; 0 to leave the choice to the libraries.
  int threads() const { return context_.threads; }

  /// Whether the job was resumed with changes, so that checkpoints/last was written under another config.
  bool config_changed() const { return context_.config_changed; }

  /// Builds the object that the config names at `key`. A null there gives a null pointer.
  template <class Interface>
  std::shared_ptr<Interface> instantiate(std::string_view key, const Arguments& arguments = {}) {
    return instantiate<Interface>(config().at(key), arguments);
  }
  template <class Interface>
  std::shared_ptr<Interface> instantiate(const Config& node, const Arguments& arguments = {}) {
    return context_.builder->instantiate<Interface>(node, arguments);
  }

  /// As config().get, but T may hold objects and factories: `job.get<ladon::Factory<Optimizer>>("optimizer")`.
  template <class T>
  T get(std::string_view key) {
    return context_.builder->get<T>(config().at(key));
  }

  /// Whether a signal has asked the job to stop. Every rank must call it at the same points, and all get the same
  /// answer. Before the first call, a signal ends the job at once.
  ///
  ///     if (job.should_stop()) {
  ///       save_checkpoint();
  ///       job.stop();
  ///     }
  bool should_stop() { return context_.should_stop(); }
  /// Waits for every rank to get here, and ends the job with the exit status 128 + N for signal N. It throws an object
  /// that is not a std::exception, so destructors run. Call it only after should_stop() has returned true.
  [[noreturn]] void stop() {
    context_.stop();
    throw Error("Job::stop() was called, though should_stop() has not held");
  }

  /// Sends later metrics to one more logger (metrics_logger.h); only rank 0's calls count.
  void add_logger(std::shared_ptr<MetricsLogger> logger) { context_.add_logger(std::move(logger)); }
  /// Adds a row to metrics.csv and to the loggers; only rank 0's calls count. Consecutive calls with the same step fill
  /// one row. The first call of a resumed job drops the old rows from that step on, so that no step appears twice.
  void log_metrics(std::int64_t step, const Metrics& metrics) { context_.log_metrics(step, metrics); }

 private:
  friend JobRuntime;

  Context context_;
};

/// Declares that the running job reads this file or folder, whose content then belongs to the job's identity: a later
/// start or `--resume` says so if it has changed. Call it before reading, from any thread, also where a cache spares
/// the read. Only rank 0's calls count. Outside a job, and for a path that cannot be read, it does nothing.
void declare_data(const std::filesystem::path& path);

/// What `ladon.app` names. It runs once in every rank, and rank 0's result becomes metrics.json. To have its config
/// checked before it starts, give it a `static void declare(ladon::Uses&)` (uses.h).
class App {
 public:
  virtual ~App() = default;
  virtual Metrics run(Job& job) = 0;
};

}  // namespace ladon
