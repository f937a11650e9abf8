#include "plugins/lm/kernels/attention.h"

#include <cmath>
#include <limits>

#include <ATen/ops/_softmax.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/searchsorted.h>

#include "plugins/lm/kernels/cpu_attention.h"
#include "plugins/lm/kernels/projection.h"

namespace ladon::lm {
namespace {

constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

// [tokens, slots]: minus infinity where a slot is newer than the token, else 0.
at::Tensor causal_mask(const at::Tensor& like, std::int64_t tokens, std::int64_t slots) {
  return like.new_full({tokens, slots}, minus_infinity).triu_(slots - tokens + 1);
}

// [KV heads, tokens]: the oldest slot within the window of each of the newest tokens. Undefined without a window.
// The heads differ, since each has evicted other tokens.
at::Tensor window_starts(const LayerCache& cache, std::int64_t tokens, std::optional<std::int64_t> window) {
  if (!window) return {};
  const at::Tensor positions = cache.positions().contiguous();
  return at::searchsorted(positions, positions.narrow(1, cache.length() - tokens, tokens).sub(*window - 1));
}

// [KV heads, tokens, slots]: true where a slot is older than the token's window.
at::Tensor before_window(const at::Tensor& starts, std::int64_t slots) {
  return at::arange(slots, starts.options()).lt(starts.unsqueeze(2));
}

// Stacks the query heads of each KV head as further rows, so that keys and values are read once and never repeated.
at::Tensor stack_groups(const at::Tensor& queries, std::int64_t kv_heads) {
  return queries.reshape({kv_heads, -1, queries.size(2)});
}

at::Tensor attend_fused(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values) {
  const std::int64_t tokens = queries.size(1);
  const bool is_first = tokens > 1 && tokens == keys.size(1);
  std::optional<at::Tensor> mask;
  if (!is_first && tokens > 1) mask = causal_mask(queries, tokens, keys.size(1));
  const at::Tensor rows = tokens == 1 ? stack_groups(queries, keys.size(0)) : queries;
  return at::scaled_dot_product_attention(rows.unsqueeze(0), keys.unsqueeze(0), values.unsqueeze(0), mask,
                                          /*dropout_p=*/0, /*is_causal=*/is_first, /*scale=*/std::nullopt,
                                          /*enable_gqa=*/true)
      .reshape(queries.sizes());
}

// Float32 [KV heads, query heads of each, tokens, slots].
at::Tensor attention_weights(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& starts) {
  const std::int64_t heads = keys.size(0);
  const std::int64_t slots = keys.size(1);
  const std::int64_t tokens = queries.size(1);
  const at::Tensor rows = stack_groups(queries, heads);
  const at::Tensor products = rows.new_empty({heads, rows.size(1), slots})
                                  .baddbmm_(rows, keys.transpose(1, 2), 0, 1 / std::sqrt(queries.size(2)));
  at::Tensor scores = products.to(at::kFloat).view({heads, -1, tokens, slots});
  if (tokens > 1) scores.narrow(3, slots - tokens, tokens).add_(causal_mask(scores, tokens, tokens));
  if (starts.defined()) scores.masked_fill_(before_window(starts, slots).unsqueeze(1), minus_infinity);
  return at::_softmax_out(scores, scores, 3, /*half_to_float=*/false);
}

}  // namespace

at::Tensor attend(const at::Tensor& queries, const LayerCache& cache, const AttentionLayer& layer, const Pass& pass) {
  const at::ScalarType wide = product_type(queries);
  const at::Tensor keys = cache.keys().to(wide);
  const at::Tensor values = cache.values().to(wide);
  const at::Tensor starts = window_starts(cache, queries.size(1), layer.window);

  at::Tensor mixed;
  const bool rounds_weights = pass.on_attention && !pass.full_precision_attention && queries.scalar_type() != wide;
  if (keys.is_cpu() && wide == at::kFloat && !rounds_weights) {
    const Attended attended =
        attend_on_cpu(queries.to(wide), keys, values, static_cast<bool>(pass.on_attention), starts);
    if (pass.on_attention) pass.on_attention(layer.index, attended.weights);
    mixed = attended.mixed;
  } else if (pass.on_attention || starts.defined()) {
    const at::Tensor exact = attention_weights(queries.to(wide), keys, starts);
    const at::Tensor rounded = exact.to(queries.scalar_type()).to(wide);
    if (pass.on_attention) {
      pass.on_attention(layer.index,
                        (pass.full_precision_attention ? exact : rounded).mean(1, /*keepdim=*/false, at::kFloat));
    }
    mixed = rounded.flatten(1, 2).bmm(values).view(queries.sizes());
  } else {
    mixed = attend_fused(queries.to(wide), keys, values);
  }
  return mixed.to(queries.scalar_type()).transpose(0, 1).flatten(1);
}

at::Tensor attend_within(std::optional<std::int64_t> window, const at::Tensor& queries, const at::Tensor& keys,
                         const at::Tensor& values, double drop) {
  const at::ScalarType wide = product_type(queries);
  std::optional<at::Tensor> visible;
  if (const std::int64_t tokens = queries.size(2); window && *window < tokens) {
    visible = queries.new_ones({tokens, tokens}, at::kBool).tril_().triu_(1 - *window);
  }
  const at::Tensor mixed =
      at::scaled_dot_product_attention(queries.to(wide), keys.to(wide), values.to(wide), visible, drop,
                                       /*is_causal=*/!visible, /*scale=*/std::nullopt, /*enable_gqa=*/true);
  return mixed.to(queries.scalar_type()).transpose(1, 2).flatten(2);
}

}  // namespace ladon::lm
