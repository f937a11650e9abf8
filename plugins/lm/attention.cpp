#include "plugins/lm/attention.h"

#include <cmath>
#include <limits>

#include <ATen/ops/scaled_dot_product_attention.h>

namespace ladon::lm {
namespace {

// [tokens, slots]: minus infinity where a slot is newer than the token, else 0.
at::Tensor causal_mask(const at::Tensor& like, std::int64_t tokens, std::int64_t slots) {
  return like.new_full({tokens, slots}, -std::numeric_limits<double>::infinity()).triu_(slots - tokens + 1);
}

at::Tensor attend_fused(const at::Tensor& queries, const LayerCache& cache) {
  const std::int64_t tokens = queries.size(1);
  const bool first_pass = tokens == cache.length();
  std::optional<at::Tensor> mask;
  if (!first_pass && tokens > 1) mask = causal_mask(queries, tokens, cache.length());
  return at::scaled_dot_product_attention(queries.unsqueeze(0), cache.keys().unsqueeze(0), cache.values().unsqueeze(0),
                                          mask, /*dropout_p=*/0, /*is_causal=*/first_pass, /*scale=*/std::nullopt,
                                          /*enable_gqa=*/true)
      .squeeze(0);
}

// The query heads of one KV head are stacked as extra rows, so keys and values are never repeated.
at::Tensor attend_observed(const at::Tensor& queries, const LayerCache& cache, int layer, const Pass& pass) {
  const at::Tensor keys = cache.keys();
  const std::int64_t heads = keys.size(0);
  const std::int64_t tokens = queries.size(1);
  const std::int64_t slots = cache.length();
  const std::int64_t head_size = queries.size(2);

  at::Tensor scores = queries.reshape({heads, -1, head_size}).bmm(keys.transpose(1, 2)).to(at::kFloat);
  scores = scores.mul_(1 / std::sqrt(static_cast<double>(head_size))).view({heads, -1, tokens, slots});
  if (tokens > 1) scores.narrow(3, slots - tokens, tokens).add_(causal_mask(scores, tokens, tokens));

  const at::Tensor exact = scores.softmax(3);
  const at::Tensor rounded = exact.to(queries.scalar_type());
  pass.on_attention(layer, (pass.full_precision_attention ? exact : rounded).mean(1, /*keepdim=*/false, at::kFloat));
  return rounded.view({heads, -1, slots}).bmm(cache.values()).view(queries.sizes());
}

}  // namespace

at::Tensor attend(const at::Tensor& queries, const LayerCache& cache, int layer, const Pass& pass) {
  const at::Tensor mixed =
      pass.on_attention ? attend_observed(queries, cache, layer, pass) : attend_fused(queries, cache);
  return mixed.transpose(0, 1).flatten(1);
}

}  // namespace ladon::lm
