#include "plugins/lm/attention.h"

#include <cmath>
#include <limits>

#include <ATen/ops/scaled_dot_product_attention.h>

#include "plugins/lm/products.h"

namespace ladon::lm {
namespace {

// [tokens, slots]: minus infinity where a slot is newer than the token, else 0.
at::Tensor causal_mask(const at::Tensor& like, std::int64_t tokens, std::int64_t slots) {
  return like.new_full({tokens, slots}, -std::numeric_limits<double>::infinity()).triu_(slots - tokens + 1);
}

at::Tensor attend_fused(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values) {
  const std::int64_t tokens = queries.size(1);
  const bool first_pass = tokens == keys.size(1);
  std::optional<at::Tensor> mask;
  if (!first_pass && tokens > 1) mask = causal_mask(queries, tokens, keys.size(1));
  return at::scaled_dot_product_attention(queries.unsqueeze(0), keys.unsqueeze(0), values.unsqueeze(0), mask,
                                          /*dropout_p=*/0, /*is_causal=*/first_pass, /*scale=*/std::nullopt,
                                          /*enable_gqa=*/true)
      .squeeze(0);
}

// Float32 [KV heads, query heads of each, tokens, slots]. The query heads of one KV head are stacked as extra rows, so
// the keys are never repeated.
at::Tensor attention_weights(const at::Tensor& queries, const at::Tensor& keys) {
  const std::int64_t heads = keys.size(0);
  const std::int64_t slots = keys.size(1);
  const std::int64_t tokens = queries.size(1);
  const std::int64_t head_size = queries.size(2);

  at::Tensor scores = queries.reshape({heads, -1, head_size}).bmm(keys.transpose(1, 2)).to(at::kFloat);
  scores = scores.mul_(1 / std::sqrt(static_cast<double>(head_size))).view({heads, -1, tokens, slots});
  if (tokens > 1) scores.narrow(3, slots - tokens, tokens).add_(causal_mask(scores, tokens, tokens));
  return scores.softmax(3);
}

}  // namespace

at::Tensor attend(const at::Tensor& queries, const LayerCache& cache, int layer, const Pass& pass) {
  const at::ScalarType wide = product_type(queries);
  const at::Tensor keys = cache.keys().to(wide);
  const at::Tensor values = cache.values().to(wide);

  at::Tensor mixed;
  if (pass.on_attention) {
    const at::Tensor exact = attention_weights(queries.to(wide), keys);
    const at::Tensor rounded = exact.to(queries.scalar_type()).to(wide);
    pass.on_attention(layer, (pass.full_precision_attention ? exact : rounded).mean(1, /*keepdim=*/false, at::kFloat));
    mixed = rounded.flatten(1, 2).bmm(values).view(queries.sizes());
  } else {
    mixed = attend_fused(queries.to(wide), keys, values);
  }
  return mixed.to(queries.scalar_type()).transpose(0, 1).flatten(1);
}

at::Tensor attend_within(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, double drop) {
  const at::ScalarType wide = product_type(queries);
  const at::Tensor mixed =
      at::scaled_dot_product_attention(queries.to(wide), keys.to(wide), values.to(wide), /*attn_mask=*/std::nullopt,
                                       drop, /*is_causal=*/true, /*scale=*/std::nullopt, /*enable_gqa=*/true);
  return mixed.to(queries.scalar_type()).transpose(1, 2).flatten(2);
}

}  // namespace ladon::lm
