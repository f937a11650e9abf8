#include "plugins/lm/kernels/training_ops.h"

#include <algorithm>
#include <cmath>

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include "plugins/torch/simd.h"

namespace ladon::lm {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// One thread takes these rows, in order.
constexpr std::int64_t rows_in_group = 64;

std::int64_t count_row_groups(std::int64_t rows) { return (rows + rows_in_group - 1) / rows_in_group; }

void for_each_row(std::int64_t rows, std::int64_t size, const auto& work) {
  constexpr std::int64_t least_parallel_values = 1 << 15;
  const std::int64_t grain = least_parallel_values / (rows_in_group * size) + 1;
  at::parallel_for(0, count_row_groups(rows), grain, [&](std::int64_t begin, std::int64_t end) {
    simd::dispatch([&](auto) {
      for (std::int64_t row = begin * rows_in_group; row < std::min(end * rows_in_group, rows); ++row) work(row);
    });
  });
}

const at::Tensor& only_gradient(const variable_list& gradients) {
  TORCH_CHECK(!at::GradMode::is_enabled(), "a language model's kernels on the CPU have no second derivative");
  return gradients[0];
}

struct FusedRmsNorm : torch::autograd::Function<FusedRmsNorm> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& values, const at::Tensor& scale,
                            double epsilon) {
    const std::int64_t size = scale.numel();
    at::Tensor result = values.new_empty(values.sizes());
    const at::Tensor factors = values.new_empty({values.numel() / size});
    const auto* const inputs = values.const_data_ptr<float>();
    const auto* const scales = scale.const_data_ptr<float>();
    auto* const outputs = result.mutable_data_ptr<float>();
    auto* const factor_of = factors.mutable_data_ptr<float>();
    for_each_row(factors.numel(), size, [=](std::int64_t row) {
      const float* const x = inputs + row * size;
      float* const y = outputs + row * size;
      float squares = 0;
#pragma omp simd reduction(+ : squares)
      for (std::int64_t i = 0; i < size; ++i) squares += x[i] * x[i];
      const float factor = factor_of[row] =
          1 / std::sqrt(squares / static_cast<float>(size) + static_cast<float>(epsilon));
#pragma omp simd
      for (std::int64_t i = 0; i < size; ++i) y[i] = x[i] * factor * scales[i];
    });
    context->save_for_backward({values, scale, factors});
    return result;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const at::Tensor gradient = only_gradient(gradients).contiguous();
    const variable_list saved = context->get_saved_variables();
    const std::int64_t size = saved[1].numel();
    const std::int64_t rows = saved[2].numel();
    const at::Tensor of_values = gradient.new_empty(gradient.sizes());
    const at::Tensor of_scale = gradient.new_zeros({count_row_groups(rows), size});
    const auto* const inputs = saved[0].const_data_ptr<float>();
    const auto* const scales = saved[1].const_data_ptr<float>();
    const auto* const factor_of = saved[2].const_data_ptr<float>();
    const auto* const output_slopes = gradient.const_data_ptr<float>();
    auto* const input_slopes = of_values.mutable_data_ptr<float>();
    auto* const scale_slopes = of_scale.mutable_data_ptr<float>();
    for_each_row(rows, size, [=](std::int64_t row) {
      const float* const x = inputs + row * size;
      const float* const dy = output_slopes + row * size;
      float* const dx = input_slopes + row * size;
      float* const dscale = scale_slopes + row / rows_in_group * size;
      const float factor = factor_of[row];
      float dot = 0;
#pragma omp simd reduction(+ : dot)
      for (std::int64_t i = 0; i < size; ++i) dot += dy[i] * scales[i] * x[i];
      const float pull = dot * factor * factor / static_cast<float>(size);
#pragma omp simd
      for (std::int64_t i = 0; i < size; ++i) {
        dx[i] = (dy[i] * scales[i] - x[i] * pull) * factor;
        dscale[i] += dy[i] * x[i] * factor;
      }
    });
    return {of_values, of_scale.sum(0), {}};
  }
};

struct FusedSwiglu : torch::autograd::Function<FusedSwiglu> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& halves) {
    at::DimVector shape(halves.sizes());
    const std::int64_t size = shape.back() /= 2;
    at::Tensor result = halves.new_empty(shape);
    const auto* const inputs = halves.const_data_ptr<float>();
    auto* const outputs = result.mutable_data_ptr<float>();
    for_each_row(result.numel() / size, size, [=](std::int64_t row) {
      const float* const gate = inputs + 2 * row * size;
      const float* const up = gate + size;
      float* const y = outputs + row * size;
#pragma omp simd
      for (std::int64_t i = 0; i < size; ++i) y[i] = gate[i] * simd::sigmoid(gate[i]) * up[i];
    });
    context->save_for_backward({halves});
    return result;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const at::Tensor gradient = only_gradient(gradients).contiguous();
    const at::Tensor halves = context->get_saved_variables()[0];
    const std::int64_t size = gradient.size(-1);
    const at::Tensor result = halves.new_empty(halves.sizes());
    const auto* const inputs = halves.const_data_ptr<float>();
    const auto* const output_slopes = gradient.const_data_ptr<float>();
    auto* const input_slopes = result.mutable_data_ptr<float>();
    for_each_row(gradient.numel() / size, size, [=](std::int64_t row) {
      const float* const gate = inputs + 2 * row * size;
      const float* const up = gate + size;
      const float* const dy = output_slopes + row * size;
      float* const dgate = input_slopes + 2 * row * size;
      float* const dup = dgate + size;
#pragma omp simd
      for (std::int64_t i = 0; i < size; ++i) {
        const float sigmoid = simd::sigmoid(gate[i]);
        dgate[i] = dy[i] * up[i] * sigmoid * (1 + gate[i] * (1 - sigmoid));
        dup[i] = dy[i] * gate[i] * sigmoid;
      }
    });
    return {result};
  }
};

// The result has each token's heads side by side, as a projection gives them and wants their gradient.
at::Tensor turn_heads(const at::Tensor& given, const at::Tensor& cos, const at::Tensor& sin, std::int64_t count,
                      float direction) {
  const at::Tensor heads = given.stride(3) == 1 ? given : given.contiguous();
  const std::int64_t all_heads = heads.size(1);
  const std::int64_t tokens = heads.size(2);
  const std::int64_t size = heads.size(3);
  const std::int64_t half = size / 2;
  const at::Tensor result = heads.new_empty({heads.size(0), tokens, all_heads, size});
  const auto inputs = heads.accessor<const float, 4>();
  const auto* const cosines = cos.const_data_ptr<float>();
  const auto* const sines = sin.const_data_ptr<float>() + half;  // The first half has their negatives.
  auto* const outputs = result.mutable_data_ptr<float>();
  for_each_row(heads.size(0) * tokens, all_heads * size, [=](std::int64_t row) {
    const std::int64_t token = row % tokens;
    const float* const cosine = cosines + token * size;
    const float* const sine = sines + token * size;
    for (std::int64_t head = 0; head < all_heads; ++head) {
      const float* const x = inputs[row / tokens][head][token].data();
      float* const y = outputs + (row * all_heads + head) * size;
      if (head >= count) {
        std::copy_n(x, size, y);
        continue;
      }
#pragma omp simd
      for (std::int64_t i = 0; i < half; ++i) {
        y[i] = x[i] * cosine[i] - x[half + i] * sine[i] * direction;
        y[half + i] = x[half + i] * cosine[i] + x[i] * sine[i] * direction;
      }
    }
  });
  return result.transpose(1, 2);
}

struct FusedRotation : torch::autograd::Function<FusedRotation> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& heads, const at::Tensor& cos,
                            const at::Tensor& sin, std::int64_t count) {
    context->save_for_backward({cos, sin});
    context->saved_data["count"] = count;
    return turn_heads(heads, cos, sin, count, 1);
  }

  // A rotation's transpose is the rotation back.
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const std::int64_t count = context->saved_data["count"].toInt();
    return {turn_heads(only_gradient(gradients), saved[0], saved[1], count, -1), {}, {}, {}};
  }
};

}  // namespace

bool has_training_ops(const at::Tensor& tensor) {
  return tensor.requires_grad() && at::GradMode::is_enabled() && tensor.is_cpu() && tensor.scalar_type() == at::kFloat;
}

at::Tensor fused_rms_norm(const at::Tensor& values, const at::Tensor& scale, double epsilon) {
  TORCH_CHECK(scale.dim() == 1 && scale.size(0) == values.size(-1), "a scale ", scale.sizes(), " for ", values.sizes());
  return FusedRmsNorm::apply(values.contiguous(), scale.contiguous(), epsilon);
}

at::Tensor fused_swiglu(const at::Tensor& halves) {
  TORCH_CHECK(halves.size(-1) % 2 == 0, "rows of ", halves.size(-1), " values have no halves");
  return FusedSwiglu::apply(halves.contiguous());
}

at::Tensor fused_rotation(const at::Tensor& heads, std::span<const at::Tensor> rotation, std::int64_t count) {
  TORCH_CHECK(heads.dim() == 4 && rotation[0].sizes() == heads.sizes().slice(2), "a rotation ", rotation[0].sizes(),
              " for ", heads.sizes());
  return FusedRotation::apply(heads, rotation[0].contiguous(), rotation[1].contiguous(), count);
}

}  // namespace ladon::lm
