#pragma once

#include <cstdint>
#include <memory>

#include <ladon/torch/checkpoint.h>
#include <ladon/train/schedule.h>
#include <ladon/train/strategy.h>

#include "plugins/train/data/evaluation_sample.h"
#include "plugins/train/data/load_context.h"
#include "plugins/train/loop/loop.h"
#include "plugins/train/sampler.h"
#include "plugins/train/settings.h"

namespace ladon::train {

/// Adapts the config's Model, Data, Optimizer and Engine to the loop. Every rank makes the same calls.
///
/// Besides tensors, its only state is the number of examples seen. The learning rate depends only on the step, the
/// batch on the seed and that number, and a rank's random numbers on the seed, the step and the place in the batch.
class Learner final : public Trainable {
 public:
  /// Builds the parts and loads the data, but no weights. The data may ask where those will come from.
  Learner(Job& job, const Settings& settings, FindWeights find_weights);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;

  const DataInfo& data() const { return info_; }
  /// The seed of the run, which is the same in all ranks.
  std::uint64_t seed() const { return workload_.seed; }
  std::int64_t count_weights() const;
  std::int64_t total_steps() const;

  std::int64_t steps_per_call() const override { return engine_->steps_per_call(); }
  std::vector<Metrics> take_steps(std::int64_t done, std::int64_t count) override;
  Validation validate(std::int64_t step) override;
  /// The metrics of a split, prefixed with its name. There are none if the split has no examples.
  Metrics evaluate(Split split);

  void save(CheckpointDraft& draft) override;
  void load(const Checkpoint& checkpoint) override;
  void load_weights(const Checkpoint& checkpoint) override;
  /// Loads the weights of init_from, or else the model's initial ones.
  void load_first_weights();
  /// Weights can have the right shapes and still belong to other classes, another tokenizer or another activation.
  void warn_of_other_origin(const Checkpoint& checkpoint) const;
  bool has_other_data_than(const Checkpoint& checkpoint) const;
  /// Whether the data was loaded with the columns, or the tokenizer, that the checkpoint describes.
  bool has_data_files_of(const Checkpoint& checkpoint) const;
  /// Whether the checkpoint's run validated on other examples: release 0.1 took the first ones, and not a sample.
  bool has_other_sample_than(const Checkpoint& checkpoint) const;

 private:
  /// Adds the checkpoint's weights to `snapshot`, and gives that to the engine.
  void restore_engine(const Checkpoint& checkpoint, Snapshot snapshot);
  Checkpoint::Files files() const;
  bool validates_on_sample() const;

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
  std::optional<EvaluationSample> sample_;
  Workload workload_;
  std::unique_ptr<Engine> engine_;
  std::optional<Sampler> sampler_;
  std::int64_t examples_seen_ = 0;
  double last_loss_ = 0;  // For the summary of the validation that follows.
};

/// Such as "validation_accuracy 0.91, validation_loss 0.25".
std::string format_metrics(const Metrics& metrics);

}  // namespace ladon::train
