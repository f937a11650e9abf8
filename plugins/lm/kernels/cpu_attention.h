#pragma once

#include <ATen/core/Tensor.h>

namespace ladon::lm {

struct Attended {
  at::Tensor mixed;    ///< [query heads, tokens, head size]
  at::Tensor weights;  ///< Float32 [KV heads, tokens, slots]: the mean over a KV head's query heads, if asked for.
};

/// Causal attention of the newest tokens on the CPU, for tensors that are all float32 or all bfloat16. Sums and the
/// softmax are in float32. libtorch's fused kernel cannot give the weights, and its separate operations pass over them
/// five times. `starts` [KV heads, tokens], if defined, is the oldest slot that each token attends to, and ascends.
/// A token's result depends neither on the other tokens of the call nor on the number of threads.
Attended attend_on_cpu(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, bool wants_weights,
                       const at::Tensor& starts = {});

}  // namespace ladon::lm
