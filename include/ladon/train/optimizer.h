#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <ladon/torch/safetensors.h>

namespace ladon::train {

/// A rule for updating weights. It keeps nothing itself: the trainer holds its state, and saves and restores it.
class Optimizer {
 public:
  struct Parameter {
    std::string name;
    at::Tensor weight;
    at::Tensor gradient;
    Tensors state;
  };

  virtual ~Optimizer() = default;

  /// The rate that the schedule scales.
  virtual double learning_rate() const = 0;
  /// The state of a weight before its first update, such as zero momentum, on the weight's device.
  virtual Tensors initial_state(const at::Tensor& weight) const = 0;
  /// Changes the weights and their state in place. `step` counts from 1. In a pipeline, these are one stage's weights.
  virtual void update(std::span<const Parameter> parameters, std::int64_t step, double rate) const = 0;
};

}  // namespace ladon::train
