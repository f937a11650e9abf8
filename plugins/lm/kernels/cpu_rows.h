#pragma once

// A layer's small operations, each in one pass over its rows. libtorch takes several operations for each, and while a
// model decodes, calling those costs more than their arithmetic. All compute in float32 and round once.

#include <ATen/core/Tensor.h>

namespace ladon::lm {

/// Whether the functions here take these tensors. They must be on the CPU, be both float32 or both bfloat16, have dense
/// rows and need no gradient.
bool suit_row_kernels(const at::Tensor& rows, const at::Tensor& factors);

/// at::rms_norm over the last dimension.
at::Tensor rms_norm_on_cpu(const at::Tensor& rows, const at::Tensor& scale, double epsilon);

/// Rope::rotate for `heads` [heads, tokens, head size]. The cosines and signed sines are dense [tokens, head size].
at::Tensor rotate_on_cpu(const at::Tensor& heads, const at::Tensor& cosines, const at::Tensor& sines);

}  // namespace ladon::lm
