#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <ladon/job.h>
#include <ladon/torch/run_checkpoints.h>
#include <ladon/train/schedule.h>
#include <ladon/train/strategy.h>

#include "plugins/train/settings.h"

namespace ladon::train {

/// The parts that the config names, put together: a model that can be trained, evaluated, saved and loaded. Every
/// rank makes the same calls.
class Learner {
 public:
  /// Builds the parts and loads the data, but no weights.
  Learner(Job& job, const Settings& settings);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;

  const DataInfo& data() const { return info_; }
  Engine& engine() { return *engine_; }
  /// The same in all ranks.
  std::uint64_t seed() const { return workload_.seed; }
  std::int64_t count_weights() const;
  /// The learning rate after `done` of `total` steps.
  double rate(std::int64_t done, std::int64_t total) const;

  /// Takes the weights of init_from, or else the model's own.
  void load_first_weights();
  void load_weights(const Checkpoint& checkpoint);
  /// Also takes the optimiser's and the engine's state.
  void load_all(const Checkpoint& checkpoint);
  /// Weights can have the right shapes and still belong to other classes, another tokenizer or another activation.
  void warn_of_other_origin(const Checkpoint& checkpoint) const;
  /// Writes checkpoints/last.
  void save(const RunCheckpoints& checkpoints, const Map& state);

  /// The metrics of a split, with its name before theirs. There are none if it has no examples.
  Metrics evaluate(Split split);

 private:
  void load(const Checkpoint& checkpoint, Snapshot rest);
  Checkpoint::Files files() const;

  Job& job_;
  const Settings& settings_;
  std::shared_ptr<TorchGroup> group_;
  std::shared_ptr<Optimizer> optimizer_;
  std::shared_ptr<Schedule> schedule_;
  std::shared_ptr<Strategy> strategy_;
  std::shared_ptr<Objective> objective_;
  std::shared_ptr<Model> model_;
  std::shared_ptr<Data> data_;
  DataInfo info_;
  Workload workload_;
  std::unique_ptr<Engine> engine_;
};

/// Runs `action`, and makes its Error a ConfigError that points at `node`, or for an ArgumentError into it.
void blame(const Config& node, const std::function<void()>& action);

/// Logs a line once, for all ranks.
void report(const Job& job, std::string_view line);
/// Such as "validation_accuracy 0.91, validation_loss 0.25".
std::string spell(const Metrics& metrics);

}  // namespace ladon::train
