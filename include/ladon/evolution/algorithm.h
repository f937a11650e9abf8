#pragma once

#include <cstdint>
#include <span>

#include <ladon/torch/safetensors.h>

namespace ladon::evolution {

/// Searches for the parameters of highest fitness, without gradients:
///
///     algorithm.start(initial, seed);
///     while (more) {
///       at::Tensor candidates = algorithm.ask();
///       algorithm.tell(candidates, fitness_of_each_row(candidates));
///     }
///
/// Tensors are float64, on the CPU. In a job of several ranks only rank 0 runs the algorithm.
class Algorithm {
 public:
  virtual ~Algorithm() = default;

  /// Begins a search around `initial` [n]. Throws ConfigError if the algorithm cannot work in n dimensions.
  virtual void start(const at::Tensor& initial, std::uint64_t seed) = 0;
  /// The next generation, [members, n].
  virtual at::Tensor ask() = 0;
  /// Learns from one fitness per row of `candidates`.
  virtual void tell(const at::Tensor& candidates, std::span<const double> fitness) = 0;
  /// The parameters to use now, [n].
  virtual at::Tensor solution() const = 0;

  /// Everything that later generations depend on, besides the options and the seed. Valid until the next `tell`.
  virtual Tensors state() const = 0;
  /// Follows `start`, and continues exactly where `state` was taken. Throws Error if the state does not fit.
  virtual void restore(const Tensors& state) = 0;
};

}  // namespace ladon::evolution
