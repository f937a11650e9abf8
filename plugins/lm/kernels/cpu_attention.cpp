// A block of queries lies across the vector lanes, and the scores are [slots, queries]. So keys and values are read
// where they are, and the softmax never has to combine lanes.

#include "plugins/lm/kernels/cpu_attention.h"

#include <cmath>
#include <limits>

#include <ATen/Parallel.h>

#include "plugins/lm/kernels/exponential.h"
#include "plugins/torch/simd.h"

namespace ladon::lm {
namespace {

constexpr float hidden_score = -std::numeric_limits<float>::infinity();

// Turns each column of `scores` [slots, Width] into unscaled weights, and returns one over each column's sum.
template <std::int64_t Width>
std::array<float, Width> exponentiate(float* scores, std::int64_t slots) {
  std::array<float, Width> highest;
  std::copy_n(scores, Width, highest.begin());
  for (std::int64_t slot = 1; slot < slots; ++slot) {
#pragma omp simd
    for (std::int64_t i = 0; i < Width; ++i) {
      const float score = scores[slot * Width + i];
      highest[i] = score > highest[i] ? score : highest[i];
    }
  }
  std::array<float, Width> sums{};
  for (std::int64_t slot = 0; slot < slots; ++slot) {
#pragma omp simd
    for (std::int64_t i = 0; i < Width; ++i) {
      sums[i] += scores[slot * Width + i] = exp_of_negative(scores[slot * Width + i] - highest[i]);
    }
  }
  for (float& sum : sums) sum = 1 / sum;
  return sums;
}

struct BlockAttention {
  using Input = at::TensorAccessor<const float, 3>;

  Input queries;
  Input keys;
  Input values;
  at::TensorAccessor<float, 3> mixed;
  float* weights;  // [KV heads, slots, weights_step], or null.
  std::int64_t weights_step;
  const std::int64_t* starts;  // [KV heads, tokens], or null.
  bool is_causal;

  // Attends with one KV head's query heads, for as many tokens from `first` on as fit across the lanes.
  template <class Cpu>
  void run(std::int64_t kv_head, std::int64_t first) const {
    constexpr std::int64_t width = Cpu::width;
    const std::int64_t size = queries.size(2);
    const std::int64_t group = queries.size(0) / keys.size(0);
    const std::int64_t count = std::min(width, queries.size(1) - first);
    const std::int64_t slots = keys.size(1) - (is_causal ? queries.size(1) - first - count : 0);
    const auto scale = static_cast<float>(1 / std::sqrt(size));
    float* const panel = simd::scratch((size + slots) * width);
    float* const scores = panel + size * width;
    float* const means = weights != nullptr ? weights + kv_head * keys.size(1) * weights_step + first : nullptr;

    for (std::int64_t head = kv_head * group; head < (kv_head + 1) * group; ++head) {
      std::fill_n(panel, size * width, 0);
      for (std::int64_t token = 0; token < count; ++token) {
        for (std::int64_t i = 0; i < size; ++i) panel[i * width + token] = queries[head][first + token][i] * scale;
      }
      simd::multiply<Cpu>({keys[kv_head].data(), slots, size, keys.stride(1), keys.stride(2)}, panel, scores, width);
      for (std::int64_t token = 1; is_causal && token < count; ++token) {
        std::fill_n(scores + (slots - count + token) * width, token, hidden_score);
      }
      for (std::int64_t token = 0; starts != nullptr && token < count; ++token) {
        const std::int64_t start = starts[kv_head * queries.size(1) + first + token];
        for (std::int64_t slot = 0; slot < start; ++slot) scores[slot * width + token] = hidden_score;
      }
      const std::array<float, width> factors = exponentiate<width>(scores, slots);

      simd::multiply<Cpu>({values[kv_head].data(), size, slots, values.stride(2), values.stride(1)}, scores, panel,
                          width);
      auto out = at::TensorAccessor<float, 3>(mixed)[head];
      for (std::int64_t token = 0; token < count; ++token) {
        for (std::int64_t i = 0; i < size; ++i) out[first + token][i] = panel[i * width + token] * factors[token];
      }
      const float share = 1 / static_cast<float>(group);
      for (std::int64_t slot = 0; means != nullptr && slot < slots; ++slot) {
#pragma omp simd
        for (std::int64_t i = 0; i < width; ++i)
          means[slot * weights_step + i] += scores[slot * width + i] * (factors[i] * share);
      }
    }
  }
};

Attended attend_in_blocks(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                          const at::Tensor& starts, const at::Tensor& mixed, bool wants_weights, bool is_causal) {
  constexpr std::int64_t least_parallel_work = 1
                                               << 16;  // With fewer multiplications, threads cost more than they save.
  const std::int64_t heads = keys.size(0);
  const std::int64_t tokens = queries.size(1);
  std::int64_t width = 0;
  simd::dispatch([&](auto cpu) { width = tokens <= 2 * cpu.lanes ? cpu.lanes : cpu.width; });
  const std::int64_t blocks = (tokens + width - 1) / width;

  const at::Tensor weights = wants_weights ? queries.new_zeros({heads, keys.size(1), blocks * width}) : at::Tensor();
  const at::Tensor each_start = starts.defined() ? starts.expand({heads, tokens}).contiguous() : starts;
  const BlockAttention kernel{queries.accessor<const float, 3>(),
                              keys.accessor<const float, 3>(),
                              values.accessor<const float, 3>(),
                              mixed.accessor<float, 3>(),
                              wants_weights ? weights.mutable_data_ptr<float>() : nullptr,
                              blocks * width,
                              starts.defined() ? each_start.const_data_ptr<std::int64_t>() : nullptr,
                              is_causal};
  const std::int64_t grain = queries.numel() * keys.size(1) < least_parallel_work ? heads * blocks : 1;
  at::parallel_for(0, heads * blocks, grain, [&](std::int64_t begin, std::int64_t end) {
    simd::dispatch([&]<class Cpu>(Cpu) {
      for (std::int64_t i = begin; i < end; ++i) {
        if (width == Cpu::width) {
          kernel.run<Cpu>(i / blocks, i % blocks * width);
        } else {
          kernel.run<simd::Cpu<Cpu::lanes, 1>>(i / blocks, i % blocks * width);
        }
      }
    });
  });
  return {mixed, wants_weights ? weights.narrow(2, 0, tokens).transpose(1, 2) : weights};
}

}  // namespace

Attended attend_on_cpu(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, bool wants_weights,
                       const at::Tensor& starts) {
  const at::Tensor mixed = queries.new_empty({queries.size(1), queries.size(0), queries.size(2)}).transpose(0, 1);
  if (queries.size(1) > 1)
    return attend_in_blocks(queries, keys, values, starts, mixed, wants_weights, /*is_causal=*/true);

  // One token would leave the other lanes idle, so a KV head's query heads take them.
  const std::array shape{keys.size(0), queries.size(0) / keys.size(0), queries.size(2)};
  const at::Tensor by_head = attend_in_blocks(queries.reshape(shape), keys, values, starts, mixed.view(shape),
                                              wants_weights, /*is_causal=*/false)
                                 .weights;
  return {mixed, wants_weights ? by_head.mean(1, /*keepdim=*/true) : by_head};
}

}  // namespace ladon::lm
