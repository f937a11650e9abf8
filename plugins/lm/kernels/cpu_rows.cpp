#include "plugins/lm/kernels/cpu_rows.h"

#include <cmath>
#include <functional>

#include <ATen/Parallel.h>

#include "plugins/torch/simd.h"

namespace ladon::lm {
namespace {

// Calls `body(row, T())` for each of `count` rows of `like`, whose numbers have the type T.
void for_typed_rows(const at::Tensor& like, std::int64_t count, const auto& body) {
  const bool is_narrow = like.scalar_type() == at::kBFloat16;
  at::parallel_for(0, count, simd::grain(4 * like.size(-1)), [&](std::int64_t begin, std::int64_t end) {
    simd::dispatch([&](auto) {
      for (std::int64_t row = begin; row < end; ++row) is_narrow ? body(row, simd::Bfloat16()) : body(row, 0.0F);
    });
  });
}

template <class T>
LADON_KERNEL float sum_of_squares(const T* row, std::int64_t size) {
  constexpr std::int64_t lanes = 16;
  std::array<float, lanes> sums{};
  for (; size >= lanes; size -= lanes, row += lanes) {
#pragma omp simd
    for (std::int64_t i = 0; i < lanes; ++i) sums[i] += simd::convert<float>(row[i]) * simd::convert<float>(row[i]);
  }
  float sum = simd::reduce(sums, std::plus<>());
  for (std::int64_t i = 0; i < size; ++i) sum += simd::convert<float>(row[i]) * simd::convert<float>(row[i]);
  return sum;
}

// a x + b y, for each of `count` numbers.
template <class T>
LADON_KERNEL void add_products(const T* a, const T* x, const T* b, const T* y, std::int64_t count, T* sums) {
  using simd::convert;
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) {
    sums[i] = convert<T>(convert<float>(a[i]) * convert<float>(x[i]) + convert<float>(b[i]) * convert<float>(y[i]));
  }
}

}  // namespace

bool suit_row_kernels(const at::Tensor& rows, const at::Tensor& factors) {
  const auto suits = [&](const at::Tensor& each) {
    return each.is_cpu() && each.scalar_type() == rows.scalar_type() && each.stride(-1) == 1 && !each.requires_grad();
  };
  return (rows.scalar_type() == at::kFloat || rows.scalar_type() == at::kBFloat16) && suits(rows) && suits(factors);
}

at::Tensor rms_norm_on_cpu(const at::Tensor& rows, const at::Tensor& scale, double epsilon) {
  const std::int64_t size = rows.size(-1);
  TORCH_CHECK(scale.numel() == size, "rows of ", size, " values meet a scale of ", scale.numel());
  const at::Tensor dense = rows.contiguous();
  at::Tensor result = dense.new_empty(dense.sizes());
  const void* const all = dense.const_data_ptr();
  const void* const scales = scale.const_data_ptr();
  void* const results = result.mutable_data_ptr();
  for_typed_rows(dense, dense.numel() / size, [=]<class T>(std::int64_t row, T) LADON_KERNEL_LAMBDA {
    const T* const from = static_cast<const T*>(all) + row * size;
    const auto* const factors = static_cast<const T*>(scales);
    T* const to = static_cast<T*>(results) + row * size;
    const std::int64_t count = size;
    const float shrink =
        1 / std::sqrt(sum_of_squares(from, count) / static_cast<float>(count) + static_cast<float>(epsilon));
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) {
      to[i] = simd::convert<T>(simd::convert<float>(from[i]) * shrink * simd::convert<float>(factors[i]));
    }
  });
  return result;
}

at::Tensor rotate_on_cpu(const at::Tensor& heads, const at::Tensor& cosines, const at::Tensor& sines) {
  const std::int64_t count = heads.size(0);
  const std::int64_t size = heads.size(2);
  for (const at::Tensor* table : {&cosines, &sines}) {
    TORCH_CHECK(table->sizes() == heads.sizes().slice(1) && table->is_contiguous(), "the rotation does not fit");
  }
  const at::Tensor result = heads.new_empty({heads.size(1), count, size});
  const std::int64_t head_step = heads.stride(0);
  const std::int64_t token_step = heads.stride(1);
  const std::array inputs{heads.const_data_ptr(), cosines.const_data_ptr(), sines.const_data_ptr()};
  void* const results = result.mutable_data_ptr();
  for_typed_rows(heads, heads.size(1) * count, [=]<class T>(std::int64_t row, T) LADON_KERNEL_LAMBDA {
    const std::int64_t token = row / count;
    const std::int64_t half = size / 2;
    const T* const from = static_cast<const T*>(inputs[0]) + row % count * head_step + token * token_step;
    const T* const cos = static_cast<const T*>(inputs[1]) + token * size;
    const T* const sin = static_cast<const T*>(inputs[2]) + token * size;
    T* const to = static_cast<T*>(results) + row * size;
    add_products(cos, from, sin, from + half, half, to);
    add_products(cos + half, from + half, sin + half, from, half, to + half);
  });
  return result.transpose(0, 1);
}

}  // namespace ladon::lm
