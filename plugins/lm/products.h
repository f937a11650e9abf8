#pragma once

#include <span>
#include <tuple>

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

/// `rows` [..., inputs] times the transpose of `weight` [outputs, inputs], plus `bias` if there is one.
inline at::Tensor project(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias = {}) {
  constexpr std::int64_t few_rows = 4;  // For these, widening the weight costs more than it saves.
  const at::ScalarType type = rows.numel() <= few_rows * rows.size(-1) ? rows.scalar_type() : product_type(rows);
  return at::linear(rows.to(type), weight.to(type), bias.defined() ? bias.to(type) : bias).to(rows.scalar_type());
}

/// [..., tokens, heads * head size] as [..., heads, tokens, head size].
inline at::Tensor split_heads(const at::Tensor& rows, std::int64_t head_size) {
  return rows.unflatten(-1, {-1, head_size}).transpose(-3, -2);
}

/// The first `Count` tensors, for a structured binding to name.
template <std::size_t Count>
auto unpack(std::span<const at::Tensor> tensors) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::tie(tensors[Index]...);
  }(std::make_index_sequence<Count>());
}

}  // namespace ladon::lm
