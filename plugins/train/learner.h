#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <ladon/torch/checkpoint.h>
#include <ladon/torch/group.h>
#include <ladon/torch/run_checkpoints.h>
#include <ladon/train/callback.h>

#include "plugins/train/data/evaluation_sample.h"
#include "plugins/train/data/load_context.h"
#include "plugins/train/loop/loop.h"
#include "plugins/train/metrics/measurements.h"
#include "plugins/train/optim/scheduler.h"
#include "plugins/train/settings.h"
#include "plugins/train/tuning/init_from.h"

namespace ladon::train {

/// The config's network with its data and its optimisers. This class has what a chain of layers and a module share.
/// Every rank makes the same calls.
///
/// No generator is saved: each use of random numbers has a seed of its own, from the run's seed and the step.
class Learner : public Stateful, public InitTarget {
 public:
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;

  const DataInfo& data() const { return info_; }
  /// The seed of the run, which is the same in all ranks.
  std::uint64_t seed() const { return seed_; }
  c10::Device device() const { return group_->device(); }
  /// If the size of an epoch is not known, `max_epochs` may end training before that many steps.
  std::int64_t total_steps() const;
  /// Examples in an epoch, if that is known before training.
  virtual std::optional<std::int64_t> epoch_size() const { return info_.size(Split::train); }
  virtual Epochs epochs() const = 0;
  virtual std::int64_t count_weights() const = 0;
  virtual std::int64_t count_frozen_weights() const = 0;

  /// As in Trainer.
  virtual torch::nn::Module& module() = 0;
  virtual Tensors weights() = 0;

  /// Precedes training, and the `load` that continues it.
  virtual void start_schedulers(const Scheduler::Validations& validations) = 0;
  virtual void start_epoch(Trainer&) {}
  /// As in Trainable.
  virtual std::int64_t steps_per_call() const { return 1; }
  virtual std::vector<Metrics> take_steps(std::int64_t done, std::int64_t count) = 0;
  /// Shows the schedulers a validation.
  virtual void observe(const Metrics& validation) = 0;
  /// The metrics of a split, prefixed with its name. There are none if the split has no examples.
  Metrics evaluate(Split split);

  void save(CheckpointDraft& draft) final;
  void load(const Checkpoint& checkpoint) final;
  void load_weights(const Checkpoint& checkpoint);
  /// Loads the weights of fork_from, of init_from, or else the network's initial ones.
  void load_first_weights();
  /// Writes the present weights with their LoRA adapter added as the run's folder `merged`. Only with `lora.r`.
  void write_merged(std::int64_t step);
  /// Weights can have the right shapes and still belong to other classes, another tokenizer or another activation.
  void warn_of_other_origin(const Checkpoint& checkpoint) const;
  bool has_other_data_than(const Checkpoint& checkpoint) const;
  /// Whether the data was loaded with the columns, or the tokenizer, that the checkpoint describes.
  bool has_data_files_of(const Checkpoint& checkpoint) const;
  /// Whether the checkpoint's run validated on other examples: release 0.1 took the first ones, and not a sample.
  bool has_other_sample_than(const Checkpoint& checkpoint) const;

 protected:
  enum class Scope : bool { weights, everything };

  Learner(Job& job, const Settings& settings);
  /// Loads `data_`, and sets `info_` and `sample_`.
  void load_data(LoadContext& context);
  virtual bool has_endless_epoch() const { return false; }
  /// Whether it is known that no epoch ends before the last step.
  bool stays_in_first_epoch() const;
  /// Null if the config names none.
  std::shared_ptr<Objective> build_objective() const;
  /// Loads the weights of init_from, or else the network's initial ones.
  void load_init_from();

  virtual Metrics evaluate_first(Split split, std::int64_t examples) = 0;
  virtual void load_initial_weights() = 0;
  virtual void store(CheckpointDraft& draft) = 0;
  /// Throws Error if the checkpoint does not fit.
  virtual void restore(const Checkpoint& checkpoint, Scope scope) = 0;
  virtual Checkpoint::Files network_files() const { return {}; }
  /// The merged model's weights and files, which only rank 0 need give.
  virtual RunCheckpoints::Contents merge() { return {}; }

  Job& job_;
  const Settings& settings_;
  std::shared_ptr<TorchGroup> group_;
  Measurements measurements_;
  std::shared_ptr<Data> data_;
  DataInfo info_;
  std::optional<EvaluationSample> sample_;  ///< Only with `eval_examples`.

 private:
  void restore_or_explain(const Checkpoint& checkpoint, Scope scope);
  Checkpoint::Files files() const;
  bool validates_on_sample() const;

  std::uint64_t seed_;
};

// Each builds the parts and loads the data, but no checkpoint. The data may ask where the weights will come from.
std::unique_ptr<Learner> make_layer_learner(Job& job, const Settings& settings, FindWeights find_weights);
std::unique_ptr<Learner> make_module_learner(Job& job, const Settings& settings, FindWeights find_weights);

}  // namespace ladon::train
