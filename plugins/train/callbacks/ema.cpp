#include <algorithm>

#include <ladon/train/callback.h>

#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

Tensors cloned(const Tensors& tensors) {
  Tensors clones;
  for (const auto& [name, tensor] : tensors) clones[name] = tensor.clone();
  return clones;
}

class Ema final : public TrainingCallback {
 public:
  struct Options {
    double decay = 0.999;
    bool warms_up = true;
    bool evaluates = true;
  };

  explicit Ema(const Options& options) : options_(options) {}

  void on_train_start(Trainer& trainer) override {
    const Tensors weights = trainer.weights();
    if (averages_.empty()) averages_ = cloned(weights);
    for (const auto& [name, weight] : weights) {
      averages_[name] = require_tensor(averages_, name, weight.sizes()).to(weight.options());
    }
  }

  void on_step_end(Trainer& trainer) override {
    const auto steps = static_cast<double>(trainer.step());
    const double decay = options_.warms_up ? std::min(options_.decay, (1 + steps) / (10 + steps)) : options_.decay;
    for (const auto& [name, weight] : trainer.weights()) {
      const at::Tensor& average = averages_.at(name);
      weight.is_floating_point() ? average.lerp_(weight, 1 - decay) : average.copy_(weight);
    }
  }

  void on_validation_start(Trainer& trainer) override { put_in_averages(trainer); }
  void on_validation_end(Trainer& trainer) override { put_back_weights(trainer); }
  void on_test_start(Trainer& trainer) override { put_in_averages(trainer); }
  void on_test_end(Trainer& trainer) override { put_back_weights(trainer); }

  Tensors state() const override { return averages_; }
  void restore(const Tensors& state) override { averages_ = state; }

 private:
  // Swapping the tensors would save the copy, but would swap a shared weight twice.
  void put_in_averages(const Trainer& trainer) {
    if (!options_.evaluates || averages_.empty()) return;
    trained_ = cloned(trainer.weights());
    overwrite_weights(trainer, averages_);
  }

  void put_back_weights(const Trainer& trainer) {
    if (!trained_.empty()) overwrite_weights(trainer, trained_);
    trained_.clear();
  }

  static void overwrite_weights(const Trainer& trainer, const Tensors& values) {
    for (const auto& [name, weight] : trainer.weights()) weight.copy_(require_tensor(values, name, weight.sizes()));
  }

  Options options_;
  Tensors averages_;
  Tensors trained_;  // Only during an evaluation.
};

void describe(Fields& field, Ema::Options& options) {
  field("decay", options.decay).help("The share of the average that each step keeps").min(0).below(1);
  field("warmup", options.warms_up).help("Keep at most (1 + step) / (10 + step), so that the first weights fade early");
  field("evaluate", options.evaluates).help("Validate and test the average, and not the trained weights");
}

}  // namespace

void add_ema(Registry& registry) {
  registry.add<TrainingCallback, Ema>("ladon.train.Ema").help("An exponential moving average of weights and buffers");
}

}  // namespace ladon::train
