#pragma once

#include <ATen/core/Tensor.h>

namespace ladon::lm {

struct Attended {
  at::Tensor mixed;    ///< [query heads, tokens, head size]
  at::Tensor weights;  ///< [KV heads, tokens, slots]: the mean over each one's query heads, if it was asked for.
};

/// Causal attention of the newest tokens, in float32 on the CPU. libtorch's fused kernel cannot give the weights, and
/// its separate operations pass over them five times.
Attended attend_on_cpu(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, bool wants_weights);

}  // namespace ladon::lm
