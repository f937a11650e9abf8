#pragma once

#include <functional>
#include <span>
#include <tuple>

#include <ATen/core/Tensor.h>

namespace ladon::lm {

/// The type in which to multiply matrices like this one. On a CPU without bfloat16 instructions libtorch falls back to
/// plain loops, many times slower than float32. Those sum in float32 too, so widening the factors loses nothing.
at::ScalarType product_type(const at::Tensor& matrix);

/// Rearranges a constant matrix into the form that `project` multiplies fastest. Only `project` can read it. Float32
/// weights that are all bfloat16 numbers, as those of most published models are, then take half the memory.
at::Tensor prepare_projection(const at::Tensor& weight);

/// `rows` [..., inputs] times the transpose of `weight` [outputs, inputs], plus `bias` if there is one.
at::Tensor project(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias = {});

/// SwiGLU: SiLU of the first half of what `project` gives, times the second half.
at::Tensor project_gated(const at::Tensor& rows, const at::Tensor& weight);

/// While this lives, `project` in this thread shows the function its arguments and its product, to which the function
/// may add. Matrices of `prepare_projection` are not shown.
class ProjectionHook {
 public:
  using Function = std::function<void(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& product)>;

  explicit ProjectionHook(const Function& function);
  ProjectionHook(const ProjectionHook&) = delete;
  ProjectionHook& operator=(const ProjectionHook&) = delete;
  ~ProjectionHook();

 private:
  const Function* outer_;
};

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
