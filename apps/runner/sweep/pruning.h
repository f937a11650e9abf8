#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "apps/runner/sweep/sweep_plan.h"
#include "core/sweep/pruning/referee.h"

namespace ladon {

/// `ladon.sweep.pruner` as a node with a `_target_`; empty if the sweep has no pruner.
std::optional<Config> pruner_node(const SweepPlan& sweep);
/// Null if the sweep has none. Throws ConfigError.
std::shared_ptr<Pruner> build_pruner(const SweepPlan& sweep);

/// Has a Referee watch the job of this process, on a thread. A verdict is first recorded, so that no kill can undo it.
/// Then the process sends itself the signals that a launcher would send: SIGTERM, and after the grace SIGKILL.
class PruningWatch {
 public:
  /// `job` is the entry that says that it is running. Throws Interrupted if the job is pruned before it has begun.
  PruningWatch(const SweepPlan& sweep, std::shared_ptr<const Pruner> pruner, JobEntry job, const JobFile& file);
  PruningWatch(const PruningWatch&) = delete;
  PruningWatch& operator=(const PruningWatch&) = delete;
  ~PruningWatch() { stop(); }

  /// No verdict comes after this.
  void stop();
  /// For a job that is done: completes its curve. Returns why it could not be judged, or "".
  std::string conclude(const Metrics& result);

 private:
  void watch(const std::shared_future<void>& stop_request);
  void record(const Referee::Verdict& verdict);

  const SweepPlan& sweep_;
  JobEntry job_;
  const JobFile& file_;
  Referee referee_;
  std::string fault_;  // What has ended the watch early.

  std::promise<void> stop_request_;
  std::thread thread_;
};

}  // namespace ladon
