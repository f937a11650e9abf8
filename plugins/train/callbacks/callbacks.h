#pragma once

#include "plugins/train/callbacks/best.h"

namespace ladon::train {

/// Writes checkpoints/last at each of the plan's checkpoints, at a new best, at the end and on an interrupt. `best` and
/// `step_N` are hard links to it, and the `kept` newest `step_N` stay; without a number all do. It must follow the
/// callbacks that log or change their state after a step.
std::shared_ptr<LoopCallback> write_checkpoints(const Best& best, std::optional<std::size_t> kept);

/// Logs each validation's summary. Sends the job the metrics of the validated steps, and of those whose number is a
/// multiple of `every`.
std::shared_ptr<LoopCallback> log_metrics(const Best& best, std::optional<std::int64_t> every);
/// Keeps the newest value of each metric in `latest`, and in checkpoints.
std::shared_ptr<LoopCallback> keep_latest_metrics(Metrics& latest);
/// Draws a progress bar in rank 0. Checkpoints record its label, for people to read.
std::shared_ptr<LoopCallback> show_progress(std::string label);

struct Patience {
  /// How many validations in a row may fail to improve. Without a limit they are still counted, since a resumed run
  /// may set one.
  std::optional<std::int64_t> allowed_misses;
  /// How far the loss must fall below that of the last improvement. Without this, each new best is an improvement.
  std::optional<double> min_improvement;
  std::string complaint = "did not improve";  ///< Follows "3 validations in a row" in the log.
};

std::shared_ptr<LoopCallback> stop_without_improvement(const Best& best, Patience patience);
/// Interrupts the loop when a signal has asked the job to stop. The log gets `message` and the count of steps.
std::shared_ptr<LoopCallback> stop_on_signal(std::string message);
/// Throws Error if a metric that ends in `loss` or `gradient_norm` is not finite. It must come first, so that such
/// weights are never saved.
std::shared_ptr<LoopCallback> stop_on_divergence();

}  // namespace ladon::train
