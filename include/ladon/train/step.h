#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <ladon/torch/safetensors.h>

namespace ladon::train {

/// The examples of one pass through a module, on the module's device.
struct NamedBatch {
  /// Throws Error, with the names that there are, if there is no such tensor.
  const at::Tensor& operator[](std::string_view name) const;

  Tensors tensors;
  std::int64_t size = 0;  ///< The number of examples.
};

/// A loss of one pass, as a tensor with one element.
struct Loss {
  /// The mean over the pass's examples, as libtorch's loss functions give it.
  Loss(at::Tensor mean) : value(std::move(mean)) {}
  /// The sum over a number of `items`, such as tokens. The step's loss is then the mean over all items, however many
  /// each pass and each rank has.
  Loss(at::Tensor sum, double items) : value(std::move(sum)), count(items) {}

  at::Tensor value;
  std::optional<double> count;
};

/// What a module's own `step` works with. The same function trains, validates and tests:
///
///     void step(ladon::train::StepContext& step) {
///       step.minimize([&](const ladon::train::NamedBatch& batch) {
///         return step.score(forward(batch["tokens"], batch["mask"]), batch["label"]);
///       });
///     }
///
/// In training, every rank must make the same calls of `minimize`. So libtorch's generator gives all ranks the same
/// numbers outside a loss function, and each pass its own inside one.
class StepContext {
 public:
  using LossFunction = std::function<Loss(const NamedBatch&)>;

  virtual ~StepContext() = default;

  /// Counts from 1 in training, and is 0 in a validation or a test.
  virtual std::int64_t number() const = 0;
  bool is_training() const { return number() > 0; }

  /// Calls `loss` for each micro-batch, averages the gradients over the ranks, clips them, and updates the weights with
  /// every optimiser. A validation or a test only computes the loss. It is reported as `loss`.
  void minimize(const LossFunction& loss) { minimize("", loss); }
  /// The same for one entry of the config's `optimizers`. Only its parameters get gradients, and the loss is reported
  /// as `NAME_loss`.
  virtual void minimize(std::string_view optimizer, const LossFunction& loss) = 0;

  /// The loss of the config's `objective`. This also reports the objective's statistics, and calls `measure`.
  virtual Loss score(const at::Tensor& outputs, const at::Tensor& targets) = 0;
  /// In a validation or a test, shows these examples to all of the config's `metrics`.
  void measure(const at::Tensor& outputs, const at::Tensor& targets) { measure("", outputs, targets); }
  /// The same for one of them.
  virtual void measure(std::string_view metric, const at::Tensor& outputs, const at::Tensor& targets) = 0;

  /// Reports a mean over the present examples. Its means over passes and ranks are weighted by their examples.
  virtual void log(const std::string& name, double value) = 0;
  void log(const std::string& name, const at::Tensor& value) { log(name, value.item<double>()); }
};

}  // namespace ladon::train
