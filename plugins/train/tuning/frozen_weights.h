#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <ladon/train/model.h>

namespace ladon::train {

/// The weights of a Model that are not trained. To an Engine they are constants within the layers, so under any
/// strategy they get no gradient, no optimiser's state and no message.
class FrozenWeights {
 public:
  using Shapes = std::map<std::string, std::vector<std::int64_t>, std::less<>>;

  /// The layers get the weights on `device`, and cast to `dtype`.
  FrozenWeights(Shapes shapes, c10::Device device, c10::ScalarType dtype)
      : shapes_(std::move(shapes)), device_(device), dtype_(dtype) {}
  FrozenWeights(const FrozenWeights&) = delete;
  FrozenWeights& operator=(const FrozenWeights&) = delete;

  const Shapes& shapes() const { return shapes_; }
  /// The layer without its frozen weights, which it takes from this object instead.
  Layer bound(Layer layer);

  /// Moves the frozen ones out of `weights`. Throws Error if one is absent or has another shape.
  void take_from(Tensors& weights);
  /// In float32, on the CPU.
  Tensors values() const;
  /// The SHA-256 of their names and values.
  std::string checksum() const;

 private:
  const at::Tensor& placed(const std::string& name);

  Shapes shapes_;
  c10::Device device_;
  c10::ScalarType dtype_;
  Tensors values_;  // On the CPU, in float32 unless they came in dtype_.
  Tensors placed_;  // Filled at first use, so that a pipeline's device holds only its own stage.
};

/// The shapes of the layers' weights.
FrozenWeights::Shapes shapes_in(const std::vector<Layer>& layers);

}  // namespace ladon::train
