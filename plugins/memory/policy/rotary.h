#pragma once

#include <span>

#include <ATen/core/Tensor.h>

#include <ladon/lm/kv_cache.h>

namespace ladon::memory {

/// Moves queries and keys from one position to another, as a model's rotary embedding would have placed them.
class Rotary {
 public:
  /// That of a model without rotary embeddings, which turns nothing.
  Rotary() = default;
  explicit Rotary(std::span<const float> frequencies);

  /// Float32: `vectors` [heads, tokens, head size], each moved on by its `steps`, [tokens] or [heads, tokens].
  at::Tensor move(const at::Tensor& vectors, const at::Tensor& steps) const;
  /// Float32: the mean of `vectors` moved on by each of `steps` [n].
  at::Tensor move_on_average(const at::Tensor& vectors, const at::Tensor& steps) const;

 private:
  at::Tensor angles(const at::Tensor& steps) const;

  at::Tensor frequencies_;
};

/// Closes the gaps that evictions leave among one layer's positions, as StreamingLLM does. Attention depends only on
/// distances, so the old keys move up to the newest, and later tokens keep their own positions.
class Rerotation {
 public:
  /// Call it before the cache evicts all but `slots`, and `apply` after that.
  void prepare(const lm::LayerCache& cache, const at::Tensor& slots);
  void apply(const Rotary& rotary, lm::LayerCache& cache);

 private:
  // The first slots' keys as the model wrote them. Turning a turned key would add a rounding error at every update.
  at::Tensor unmoved_;
  std::int64_t tokens_ = 0;  // How many were read at `prepare`; 0 once that is applied.
};

}  // namespace ladon::memory
