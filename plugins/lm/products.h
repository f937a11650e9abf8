#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/linear.h>

namespace ladon::lm {

/// The type in which to multiply matrices like this one. On a CPU without bfloat16 instructions libtorch falls back to
/// plain loops, many times slower than float32. Those sum in float32 too, so widening the factors loses nothing.
inline at::ScalarType product_type(const at::Tensor& matrix) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bf16")) return matrix.scalar_type();
#endif
  return matrix.is_cpu() ? at::kFloat : matrix.scalar_type();
}

/// `rows` [n, inputs] times the transpose of `weight` [outputs, inputs].
inline at::Tensor project(const at::Tensor& rows, const at::Tensor& weight) {
  constexpr std::int64_t few_rows = 4;  // For these, widening the weight costs more than it saves.
  const at::ScalarType type = rows.size(0) <= few_rows ? rows.scalar_type() : product_type(rows);
  return at::linear(rows.to(type), weight.to(type)).to(rows.scalar_type());
}

}  // namespace ladon::lm
