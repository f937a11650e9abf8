// A constant matrix on the CPU is stored as panels: [outputs / width, inputs, width]. BLAS rearranges a matrix like
// that at every call, which for a few rows is most of its time.

#include "plugins/lm/kernels/projection.h"

#include <utility>

#include <ATen/Parallel.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/silu.h>

#include "plugins/lm/kernels/training_ops.h"
#include "plugins/torch/simd.h"

namespace ladon::lm {
namespace {

thread_local const ProjectionHook::Function* projection_hook = nullptr;

bool is_in_panels(const at::Tensor& weight) { return weight.dim() > 2; }

// Panels for a CPU's bfloat16 products are [outputs / width, inputs / 2, width, 2].
bool is_in_pairs(const at::Tensor& panels) { return panels.dim() == 4; }

// What becomes of a product while it is still in the L1 cache.
struct Finish {
  const float* bias = nullptr;
  bool is_gated = false;  // The first half of the outputs, after SiLU, multiplies the second half.
};

// The product is cut into tiles of some rows and one panel's outputs. Consecutive tiles share their panel.
struct PanelProduct {
  static constexpr std::int64_t block_rows = 96;

  const void* left;
  const void* panels;
  void* result;
  bool is_result_narrow;
  std::int64_t rows;
  std::int64_t inputs;
  std::int64_t outputs;
  Finish finish;

  std::int64_t blocks() const { return (rows + block_rows - 1) / block_rows; }

  template <class Cpu, class Stored>
  LADON_KERNEL void compute(std::int64_t first_tile, std::int64_t end_tile) const {
    using Factor = Cpu::Factor;
    constexpr std::int64_t width = Cpu::width;
    float* const sums = simd::scratch(2 * block_rows * width);
    for (std::int64_t tile = first_tile; tile < end_tile; ++tile) {
      const std::int64_t first = tile % blocks() * block_rows;
      const std::int64_t column = tile / blocks() * width;
      const simd::Rows<Factor> block{static_cast<const Factor*>(left) + first * inputs,
                                     std::min(block_rows, rows - first), inputs, inputs};
      for (std::int64_t half = 0; half < (finish.is_gated ? 2 : 1); ++half) {
        const Stored* const panel = static_cast<const Stored*>(panels) + (half * outputs + column) * inputs;
        const std::int64_t share = width * inputs / blocks();  // Each tile fetches so much of the next panel.
        simd::multiply<Cpu>(block, panel, sums + half * block_rows * width, width, /*adds=*/false,
                            {panel + width * inputs + tile % blocks() * share, share * std::int64_t{sizeof(Stored)}});
      }
      if (finish.is_gated) gate(sums, sums + block_rows * width, block.rows * width);
      for (std::int64_t row = 0; row < block.rows; ++row) {
        store<width>(sums + row * width, (first + row) * outputs, column);
      }
    }
  }

  LADON_KERNEL static void gate(float* gates, const float* values, std::int64_t count) {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) gates[i] *= simd::sigmoid(gates[i]) * values[i];
  }

  template <std::int64_t Width>
  LADON_KERNEL void store(float* sums, std::int64_t row_start, std::int64_t column) const {
    if (const float* const bias = finish.bias) {
#pragma omp simd
      for (std::int64_t i = 0; i < Width; ++i) sums[i] += bias[column + i];
    }
    if (is_result_narrow) {
      simd::convert_n(sums, Width, static_cast<simd::Bfloat16*>(result) + row_start + column);
    } else {
      simd::convert_n(sums, Width, static_cast<float*>(result) + row_start + column);
    }
  }
};

at::Tensor multiply_panels(const at::Tensor& rows, const at::Tensor& panels, Finish finish) {
  const bool has_pairs = is_in_pairs(panels);
  const bool is_narrow = panels.scalar_type() == at::kBFloat16;
  const std::int64_t inputs = panels.size(1) * (has_pairs ? 2 : 1);
  const std::int64_t width = panels.size(2);
  TORCH_CHECK(rows.size(-1) == inputs, "rows of ", rows.size(-1), " values meet a matrix of ", inputs, " inputs");
  const at::Tensor dense = rows.to(has_pairs ? at::kBFloat16 : at::kFloat).contiguous();
  at::DimVector shape(dense.sizes());
  shape.back() = panels.size(0) * width / (finish.is_gated ? 2 : 1);
  const bool is_result_narrow = rows.scalar_type() == at::kBFloat16;
  const at::Tensor result = dense.new_empty(shape, is_result_narrow ? at::kBFloat16 : at::kFloat);

  const PanelProduct product{.left = dense.const_data_ptr(),
                             .panels = panels.const_data_ptr(),
                             .result = result.mutable_data_ptr(),
                             .is_result_narrow = is_result_narrow,
                             .rows = dense.numel() / inputs,
                             .inputs = inputs,
                             .outputs = shape.back(),
                             .finish = finish};
  const std::int64_t tiles = product.outputs / width * product.blocks();
  at::parallel_for(0, tiles, simd::grain(dense.numel() * width), [&](std::int64_t begin, std::int64_t end) {
    const auto narrow = [&]<class Cpu>(Cpu) { product.compute<Cpu, simd::Bfloat16>(begin, end); };
    if (has_pairs) return simd::dispatch_bfloat16(narrow);
    if (is_narrow) return simd::dispatch(narrow);
    simd::dispatch([&]<class Cpu>(Cpu) { product.compute<Cpu, float>(begin, end); });
  });
  return result.to(rows.scalar_type());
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
  if (!weight.is_cpu() || weight.scalar_type() == at::kDouble || weight.size(0) % width != 0) return weight;

  const std::int64_t inputs = weight.size(1);
  if (weight.scalar_type() == at::kBFloat16 && simd::has_bfloat16_products() && inputs % 32 == 0) {
    return weight.reshape({-1, width, inputs / 2, 2}).transpose(1, 2).contiguous();
  }
  const at::Tensor narrow = weight.to(at::kBFloat16);
  if (!narrow.to(weight.scalar_type()).equal(weight)) {
    return weight.to(at::kFloat).reshape({-1, width, inputs}).transpose(1, 2).contiguous();
  }
  return narrow.reshape({-1, width / (2 * lanes), 2, lanes, inputs}).permute({0, 4, 1, 3, 2}).contiguous().flatten(2);
}

at::Tensor project(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias) {
  if (is_in_panels(weight)) {
    if (!bias.defined()) return multiply_panels(rows, weight, {});
    return multiply_panels(rows, weight, {.bias = bias.to(at::kFloat).contiguous().const_data_ptr<float>()});
  }
  constexpr std::int64_t few_rows = 4;  // For these, widening the weight costs more than it saves.
  const at::ScalarType type = rows.numel() <= few_rows * rows.size(-1) ? rows.scalar_type() : product_type(rows);
  at::Tensor product = at::linear(rows.to(type), weight.to(type), bias.defined() ? bias.to(type) : bias);
  if (projection_hook != nullptr) (*projection_hook)(rows, weight, product);
  return product.to(rows.scalar_type());
}

at::Tensor project_gated(const at::Tensor& rows, const at::Tensor& weight) {
  if (is_in_panels(weight) && weight.size(0) % 2 == 0) return multiply_panels(rows, weight, {.is_gated = true});
  const at::Tensor both = project(rows, weight);
  if (has_training_ops(both)) return fused_swiglu(both);
  const std::vector<at::Tensor> halves = both.chunk(2, -1);
  return at::silu(halves[0]).mul(halves[1]);
}

ProjectionHook::ProjectionHook(const Function& function) : outer_(std::exchange(projection_hook, &function)) {}
ProjectionHook::~ProjectionHook() { projection_hook = outer_; }

}  // namespace ladon::lm
