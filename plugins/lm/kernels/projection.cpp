// A constant matrix on the CPU is stored as panels: [outputs / width, inputs, width]. BLAS rearranges a matrix like
// that at every call, which for a few rows is most of its time.

#include "plugins/lm/kernels/projection.h"

#include <utility>

#include <ATen/Parallel.h>
#include <ATen/ops/linear.h>

#include "plugins/torch/simd.h"

namespace ladon::lm {
namespace {

thread_local const ProjectionHook::Function* projection_hook = nullptr;

bool is_in_panels(const at::Tensor& weight) { return weight.dim() == 3; }

at::Tensor multiply_panels(const at::Tensor& rows, const at::Tensor& panels) {
  constexpr std::int64_t block_rows = 66;
  constexpr std::int64_t least_parallel_work = 1
                                               << 16;  // With fewer multiplications, threads cost more than they save.
  const std::int64_t inputs = panels.size(1);
  const std::int64_t width = panels.size(2);
  const std::int64_t outputs = panels.size(0) * width;
  TORCH_CHECK(rows.size(-1) == inputs, "rows of ", rows.size(-1), " values meet a matrix of ", inputs, " inputs");
  const at::Tensor dense = rows.to(at::kFloat).contiguous();
  const std::int64_t count = dense.numel() / inputs;
  at::DimVector shape(dense.sizes());
  shape.back() = outputs;
  at::Tensor result = dense.new_empty(shape);

  const auto* const left = dense.const_data_ptr<float>();
  const auto* const weights = static_cast<const char*>(panels.const_data_ptr());
  const std::int64_t panel_bytes = inputs * width * panels.element_size();
  const bool is_narrow = panels.scalar_type() == at::kBFloat16;
  auto* const out = result.mutable_data_ptr<float>();
  const std::int64_t blocks = (count + block_rows - 1) / block_rows;
  const std::int64_t grain = least_parallel_work / (dense.numel() * width + 1) + 1;
  at::parallel_for(0, panels.size(0) * blocks, grain, [&](std::int64_t begin, std::int64_t end) {
    simd::dispatch([&]<class Cpu>(Cpu) {
      for (std::int64_t tile = begin; tile < end; ++tile) {
        const std::int64_t first = tile % blocks * block_rows;
        const simd::Strided block{left + first * inputs, std::min(block_rows, count - first), inputs, inputs};
        const char* panel = weights + tile / blocks * panel_bytes;
        float* corner = out + first * outputs + tile / blocks * width;
        if (is_narrow) {
          simd::multiply<Cpu, simd::Stored::bfloat16>(block, panel, corner, outputs);
        } else {
          simd::multiply<Cpu>(block, panel, corner, outputs);
        }
      }
    });
  });
  return result;
}

}  // namespace

at::ScalarType product_type(const at::Tensor& matrix) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bf16")) return matrix.scalar_type();
#endif
  return matrix.is_cpu() ? at::kFloat : matrix.scalar_type();
}

at::Tensor prepare_projection(const at::Tensor& weight) {
  std::int64_t lanes = 0;
  std::int64_t width = 0;
  simd::dispatch([&](auto cpu) {
    lanes = cpu.lanes;
    width = cpu.width;
  });
  if (!weight.is_cpu() || product_type(weight) != at::kFloat || weight.size(0) % width != 0) return weight;

  const std::int64_t inputs = weight.size(1);
  const at::Tensor narrow = weight.to(at::kBFloat16);
  if (!narrow.to(weight.scalar_type()).equal(weight)) {
    return weight.to(at::kFloat).reshape({-1, width, inputs}).transpose(1, 2).contiguous();
  }
  return narrow.reshape({-1, width / (2 * lanes), 2, lanes, inputs}).permute({0, 4, 1, 3, 2}).contiguous().flatten(2);
}

at::Tensor project(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias) {
  if (is_in_panels(weight)) {
    const at::Tensor product = multiply_panels(rows, weight);
    return (bias.defined() ? product.add_(bias) : product).to(rows.scalar_type());
  }
  constexpr std::int64_t few_rows = 4;  // For these, widening the weight costs more than it saves.
  const at::ScalarType type = rows.numel() <= few_rows * rows.size(-1) ? rows.scalar_type() : product_type(rows);
  at::Tensor product = at::linear(rows.to(type), weight.to(type), bias.defined() ? bias.to(type) : bias);
  if (projection_hook != nullptr) (*projection_hook)(rows, weight, product);
  return product.to(rows.scalar_type());
}

ProjectionHook::ProjectionHook(const Function& function) : outer_(std::exchange(projection_hook, &function)) {}
ProjectionHook::~ProjectionHook() { projection_hook = outer_; }

}  // namespace ladon::lm
