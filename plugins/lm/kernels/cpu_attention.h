#pragma once

#include <ATen/core/Tensor.h>

namespace ladon::lm {

struct Attended {
  at::Tensor mixed;    ///< [query heads, tokens, head size]
  at::Tensor weights;  ///< [KV heads, tokens, slots]: the mean over a KV head's query heads, if it was asked for.
};

/// Causal attention of the newest tokens, in float32 on the CPU. libtorch's fused kernel cannot give the weights, and
/// its separate operations pass over them five times. `starts` [KV heads, tokens], if defined, is the oldest slot that
/// each token attends to.
Attended attend_on_cpu(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, bool wants_weights,
                       const at::Tensor& starts = {});

}  // namespace ladon::lm
