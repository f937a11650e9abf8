#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <ladon/train/callback.h>
#include <ladon/train/model.h>
#include <ladon/train/network.h>

#include "plugins/train/learner.h"
#include "plugins/train/metrics/tally.h"

namespace ladon::train {

/// What a config's `network` may name.
using NetworkChoice = std::variant<std::shared_ptr<Model>, std::shared_ptr<Network>>;

/// What the app `train` gives the loop: the Learner that suits the config's network, and the config's `callbacks`
/// around its steps and evaluations. Every rank makes the same calls.
class ModelTrainer final : public Trainable, private Trainer {
 public:
  ModelTrainer(Job& job, const Settings& settings, FindWeights find_weights);

  Learner& learner() const { return *learner_; }

  void start_training();
  /// Adds what the callbacks log to `results`.
  void end_training(Metrics& results);
  /// Learner::evaluate between the callbacks' hooks. They run even if the split has no examples, and may log metrics.
  Metrics evaluate(Split split);

  std::int64_t steps_per_call() const override { return callbacks_.empty() ? learner_->steps_per_call() : 1; }
  std::vector<Metrics> take_steps(std::int64_t done, std::int64_t count) override;
  Epochs epochs() const override { return learner_->epochs(); }
  bool has_ended() const override;
  Validation validate(std::int64_t step) override;
  Validation validate_again(std::int64_t step) override;

  void save(CheckpointDraft& draft) override;
  void load(const Checkpoint& checkpoint) override;
  void load_weights(const Checkpoint& checkpoint) override;
  /// `load` for a checkpoint of another run, which goes on even if a callback had stopped that one.
  void fork_from(const Checkpoint& checkpoint);

 private:
  struct NamedCallback {
    std::string part;  // Its name in a checkpoint.
    Config node;
    std::shared_ptr<TrainingCallback> callback;
  };

  Job& job() const override { return job_; }
  std::int64_t step() const override { return step_; }
  std::int64_t total_steps() const override { return learner_->total_steps(); }
  std::int64_t epoch() const override { return epochs().done(); }
  std::int64_t batch_size() const override { return settings_.batch_size; }
  torch::nn::Module& module() const override { return learner_->module(); }
  Tensors weights() const override { return learner_->weights(); }
  const Metrics& metrics() const override { return metrics_; }
  void log(const std::string& name, double value) override;
  void stop(std::string reason) override;

  void notify(void (TrainingCallback::*hook)(Trainer&), const char* name);
  /// Tells all ranks what the callbacks have logged, and whether one has asked to stop. Returns the metrics.
  Metrics conclude(const std::string& prefix = "");
  void load_callbacks(const Checkpoint& checkpoint);

  Job& job_;
  const Settings& settings_;
  std::unique_ptr<Learner> learner_;
  std::vector<NamedCallback> callbacks_;
  std::int64_t step_ = 0;
  std::int64_t first_step_ = 0;  // Where this run began. The schedulers do not see a validation there.
  Metrics metrics_;
  Metrics losses_;  // Of the latest step, for the summary of the validation that follows.
  Tally logged_;
  std::string wish_to_stop_;  // This rank's reason, until the others have heard it.
  std::optional<std::string> reason_to_stop_;
};

/// Such as "validation_accuracy 0.91, validation_loss 0.25".
std::string format_metrics(const Metrics& metrics);

}  // namespace ladon::train
