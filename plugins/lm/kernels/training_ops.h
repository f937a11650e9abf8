#pragma once

// A Llama's elementwise work, with one pass over memory forwards and one backwards. libtorch composes each of these
// from up to a dozen operations. No result depends on the number of threads. None has a second derivative.

#include <cstdint>
#include <span>

#include <ATen/core/Tensor.h>

namespace ladon::lm {

/// Whether the functions below apply: the tensor is float32, on the CPU, and will get a gradient.
bool has_training_ops(const at::Tensor& tensor);

/// The RMS norm over the last dimension.
at::Tensor fused_rms_norm(const at::Tensor& values, const at::Tensor& scale, double epsilon);

/// The SiLU of the last dimension's first half, times its second half.
at::Tensor fused_swiglu(const at::Tensor& halves);

/// Applies a Rope's rotation to the first `count` of `heads` [sequences, heads, tokens, head size], and copies the
/// rest.
at::Tensor fused_rotation(const at::Tensor& heads, std::span<const at::Tensor> rotation, std::int64_t count);

}  // namespace ladon::lm
