#pragma once

#include <ladon/torch/safetensors.h>

namespace ladon::train {

/// A number that needs a whole split, such as F1, since it is no mean over batches. The trainer merges the states of
/// all batches and all ranks, so the result does not depend on how the split was divided.
class Metric {
 public:
  struct State {
    Tensors sums = {};  ///< Merged by adding, as float64.
    Tensors rows = {};  ///< Merged by joining along the first dimension.
  };

  virtual ~Metric() = default;

  /// What one batch adds.
  virtual State measure(const at::Tensor& outputs, const at::Tensor& targets) const = 0;
  /// The result, from the merged state. That is on the CPU.
  virtual double compute(const State& state) const = 0;
};

}  // namespace ladon::train
