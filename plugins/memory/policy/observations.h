#pragma once

// What the baselines note while a layer reads, and the scores that they make of it. A learned policy has the same
// scores as cues. Neither class changes a tensor in place, so a copy may share them.

#include <cstdint>

#include <ATen/core/Tensor.h>

#include "plugins/memory/policy/rotary.h"

namespace ladon::memory {

/// The attention of the newest tokens.
class AttentionWindow {
 public:
  explicit AttentionWindow(std::int64_t tokens) : tokens_(tokens) {}

  void observe(const at::Tensor& attention);
  void keep(const at::Tensor& slots);

  /// [heads, slots]: the mean attention from the newest `tokens`.
  at::Tensor mean(std::int64_t tokens) const { return rows_.slice(1, -tokens).mean(1); }
  /// [heads, slots]: the newest token's attention to each slot's token, as the mean of all heads. TOVA ranks by it.
  at::Tensor newest_of_all_heads(const at::Tensor& positions) const;

 private:
  std::int64_t tokens_;
  at::Tensor rows_;  // [heads, tokens, slots]
};

enum class Pooling : std::uint8_t { mean, max };

/// Replaces each of `scores` [heads, slots] by the mean or the maximum of the `kernel` around it, which is odd.
at::Tensor pool_slots(const at::Tensor& scores, std::int64_t kernel, Pooling pooling);

/// The mean and the covariance of each query head's queries, without their positions.
class QueryStatistics {
 public:
  /// The first `sinks` tokens are outliers, and count neither as queries nor as keys. `rotary` must outlive this.
  QueryStatistics(const Rotary& rotary, std::int64_t sinks) : rotary_(&rotary), sinks_(sinks) {}

  /// It must see every token's queries, from the first.
  void observe(const at::Tensor& queries);

  /// [heads, slots]: the attention that each key can expect from the next `horizon` tokens, if their queries are
  /// normally distributed like those so far. The sinks get 0, unless there is nothing else.
  at::Tensor expected_attention(const at::Tensor& keys, const at::Tensor& positions, std::int64_t horizon,
                                bool with_covariance) const;

 private:
  const Rotary* rotary_;
  std::int64_t sinks_;
  std::int64_t tokens_ = 0;
  // Sums in float64, since a covariance is the difference of two large numbers.
  at::Tensor sum_;       // [query heads, 1, head size]
  at::Tensor products_;  // [query heads, head size, head size]
};

}  // namespace ladon::memory
