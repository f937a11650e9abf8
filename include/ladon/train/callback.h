#pragma once

#include <cstdint>
#include <string>

#include <ladon/job.h>
#include <ladon/torch/safetensors.h>

namespace torch::nn {
class Module;
}

namespace ladon::train {

/// The run, as a callback sees it.
class Trainer {
 public:
  virtual ~Trainer() = default;

  virtual Job& job() const = 0;
  /// How many steps have trained the present weights.
  virtual std::int64_t step() const = 0;
  virtual std::int64_t total_steps() const = 0;
  /// How many whole epochs are done.
  virtual std::int64_t epoch() const = 0;
  virtual std::int64_t batch_size() const = 0;

  /// The network's module. Throws Error if the network is a chain of layers (model.h).
  virtual torch::nn::Module& module() const = 0;
  /// The parameters and buffers by name. They share their memory with the network, and a callback that changes them
  /// must do the same in every rank. Throws Error in a pipeline, where no rank has them all.
  virtual Tensors weights() const = 0;

  /// At the end of a step, a validation, a test or training, what that reported. All ranks have the same numbers.
  virtual const Metrics& metrics() const = 0;
  /// Adds the mean of the ranks' values to the present step, validation or test, or from `on_train_end` to the job's
  /// results. In a validation the name gets the prefix `validation_`, and in a test `test_`.
  virtual void log(const std::string& name, double value) = 0;
  /// Makes the present step the last. It is enough that one rank calls this.
  virtual void stop(std::string reason) = 0;
};

/// What an entry of the trainer's `callbacks` names. Every rank calls each hook, in the order of the config, and with
/// the same random numbers. For the start and the end of a job, see ladon::Callback.
class TrainingCallback {
 public:
  virtual ~TrainingCallback() = default;

  /// Comes again in a resumed job, after `restore`.
  virtual void on_train_start(Trainer&) {}
  /// Follows the last checkpoint, and precedes the test.
  virtual void on_train_end(Trainer&) {}
  virtual void on_epoch_start(Trainer&) {}
  /// Follows the step that met the epoch's last example, and precedes that step's validation and checkpoint.
  virtual void on_epoch_end(Trainer&) {}
  virtual void on_step_start(Trainer&) {}
  /// A module's parameters still have the gradients of their update.
  virtual void on_step_end(Trainer&) {}
  virtual void on_validation_start(Trainer&) {}
  virtual void on_validation_end(Trainer&) {}
  virtual void on_test_start(Trainer&) {}
  virtual void on_test_end(Trainer&) {}

  /// All that the callback needs in order to continue. Each checkpoint has rank 0's, as callback_NAME.safetensors.
  virtual Tensors state() const { return {}; }
  /// Takes a state that was not empty, on the CPU, whenever that checkpoint's weights are loaded to continue or to
  /// test.
  virtual void restore(const Tensors& /*state*/) {}
};

}  // namespace ladon::train
