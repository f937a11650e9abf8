#include "plugins/lm/kernels/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <tuple>
#include <vector>

#include <ATen/Context.h>
#include <ATen/ops/_softmax.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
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

// [KV heads, tokens]: the oldest slot within the window of each of the newest tokens. The heads differ, since each has
// evicted other tokens.
at::Tensor window_starts(const at::Tensor& positions, std::int64_t tokens, std::int64_t window) {
  return at::searchsorted(positions.contiguous(), positions.slice(1, -tokens).sub(window - 1));
}

// [KV heads, tokens, slots]: true where a slot is older than the token's window.
at::Tensor before_window(const at::Tensor& starts, std::int64_t slots) {
  return at::arange(slots, starts.options()).lt(starts.unsqueeze(2));
}

// Stacks the query heads of each KV head as further rows, so that keys and values are read once and never repeated.
at::Tensor stack_groups(const at::Tensor& queries, std::int64_t kv_heads) {
  return queries.reshape({kv_heads, -1, queries.size(2)});
}

// libtorch prefers cuDNN's attention on recent GPUs, which compiles a graph for each new shape. Here the lengths change
// with each token and each batch. The switch is the whole process's.
void avoid_cudnn_attention() {
  static std::once_flag once;
  std::call_once(once, [] { at::globalContext().setSDPUseCuDNN(false); });
}

// The KV heads are the batch, and each is expanded to its query heads without a copy. With `enable_gqa`, a GPU would
// store all tokens x slots weights in float32 or under a mask, since only FlashAttention knows that argument.
at::Tensor attend_fused(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                        const at::Tensor& starts) {
  if (!queries.is_cpu()) avoid_cudnn_attention();
  const std::int64_t tokens = queries.size(1);
  const std::int64_t slots = keys.size(1);
  const bool is_first = tokens > 1 && tokens == slots && !starts.defined();
  std::optional<at::Tensor> mask;
  if (!is_first && (tokens > 1 || starts.defined())) mask = causal_mask(queries, tokens, slots);
  if (starts.defined()) mask = mask->masked_fill(before_window(starts, slots).unsqueeze(1), minus_infinity);

  const at::Tensor rows =
      tokens == 1 ? stack_groups(queries, keys.size(0)).unsqueeze(1) : queries.unflatten(0, {keys.size(0), -1});
  const auto for_each_head = [&](const at::Tensor& each) {
    return each.unsqueeze(1).expand({-1, rows.size(1), -1, -1});
  };
  return at::scaled_dot_product_attention(rows, for_each_head(keys), for_each_head(values), mask, /*dropout_p=*/0,
                                          /*is_causal=*/is_first)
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

// A token sees the slots from its entry in `starts`, if that is defined, up to its own.
Attended attend_from(const at::Tensor& starts, const at::Tensor& queries, const at::Tensor& keys,
                     const at::Tensor& values, const Pass& pass) {
  const at::ScalarType wide = product_type(queries);
  const bool wants_weights = static_cast<bool>(pass.on_attention);
  const at::ScalarType type = queries.scalar_type();
  const bool rounds_weights = wants_weights && !pass.full_precision_attention && type != at::kFloat;
  if (keys.is_cpu() && type != at::kDouble && !rounds_weights) {
    const at::ScalarType taken = type == at::kBFloat16 ? type : at::kFloat;
    return attend_on_cpu(queries.to(taken), keys.to(taken), values.to(taken), wants_weights, starts);
  }
  if (!wants_weights) return {.mixed = attend_fused(queries.to(wide), keys.to(wide), values.to(wide), starts)};

  const at::Tensor exact = attention_weights(queries.to(wide), keys.to(wide), starts);
  const at::Tensor rounded = exact.to(type).to(wide);
  return {.mixed = rounded.flatten(1, 2).bmm(values.to(wide)).view(queries.sizes()),
          .weights = (pass.full_precision_attention ? exact : rounded).mean(1, /*keepdim=*/false, at::kFloat)};
}

const LayerCache& cache_of(const Reading& reading, const AttentionLayer& layer) {
  return reading.cache->layers[static_cast<std::size_t>(layer.index)];
}

// Tensors [KV heads, their own slots, ...] as one [KV heads * sequences, slots, ...], each with `padding` before it.
at::Tensor stack_padded(const std::vector<at::Tensor>& tensors, std::int64_t slots, const at::Scalar& padding) {
  at::DimVector shape(tensors[0].sizes());
  shape[1] = slots;
  const at::Tensor filler = tensors[0].new_full({}, padding).expand(shape);
  std::vector<at::Tensor> pieces;
  for (const at::Tensor& tensor : tensors) {
    if (tensor.size(1) < slots) pieces.push_back(filler.narrow(1, 0, slots - tensor.size(1)));
    pieces.push_back(tensor);
  }
  shape[0] = -1;
  return at::cat(pieces, 1).reshape(shape);
}

}  // namespace

at::Tensor attend(const at::Tensor& queries, const LayerCache& cache, const AttentionLayer& layer, const Pass& pass) {
  const at::Tensor starts =
      layer.window ? window_starts(cache.positions(), queries.size(1), *layer.window) : at::Tensor();
  const Attended attended = attend_from(starts, queries, cache.keys(), cache.values(), pass);
  if (pass.on_attention) pass.on_attention(layer.index, attended.weights);
  return attended.mixed.to(queries.scalar_type()).transpose(0, 1).flatten(1);
}

std::size_t count_batchable(std::span<const Reading> readings, const AttentionLayer& layer) {
  // A batch needs no more memory than one sequence of this length. Longer caches keep a GPU busy by themselves.
  constexpr std::int64_t most_slots = 1 << 15;
  const auto kind = [](const Reading& each) {
    return std::tuple(each.tokens.size(), static_cast<bool>(each.pass.on_attention),
                      each.pass.full_precision_attention);
  };
  std::int64_t count = 0;
  std::int64_t longest = 0;
  for (const Reading& reading : readings) {
    longest = std::max(longest, cache_of(reading, layer).length());
    if (count > 0 && (kind(reading) != kind(readings[0]) || (count + 1) * longest > most_slots)) break;
    ++count;
  }
  return static_cast<std::size_t>(count);
}

// The sequences become further KV heads, and the padding lies before every window.
at::Tensor attend_in_batch(const at::Tensor& queries, std::span<const Reading> readings, const AttentionLayer& layer) {
  if (readings.size() == 1) return attend(queries, cache_of(readings[0], layer), layer, readings[0].pass);
  std::vector<at::Tensor> keys;
  std::vector<at::Tensor> values;
  std::vector<at::Tensor> positions;
  std::vector<std::int64_t> lengths;
  for (const Reading& reading : readings) {
    const LayerCache& cache = cache_of(reading, layer);
    keys.push_back(cache.keys());
    values.push_back(cache.values());
    positions.push_back(cache.positions());
    lengths.push_back(cache.length());
  }
  const std::int64_t kv_heads = keys[0].size(0);
  const std::int64_t sequences = std::ssize(readings);
  const std::int64_t tokens = std::ssize(readings[0].tokens);
  const std::int64_t slots = std::ranges::max(lengths);

  at::Tensor starts;
  if (layer.window || std::ranges::min(lengths) < slots) {
    constexpr std::int64_t widest = std::int64_t{1} << 60;
    starts =
        window_starts(stack_padded(positions, slots, -widest), tokens, std::min(layer.window.value_or(widest), widest));
  }
  const at::Tensor rows = queries.unflatten(1, {sequences, tokens}).unflatten(0, {kv_heads, -1}).transpose(1, 2);
  const Attended attended = attend_from(starts, rows.flatten(0, 2), stack_padded(keys, slots, 0),
                                        stack_padded(values, slots, 0), readings[0].pass);
  for (std::size_t i = 0; i < readings.size() && readings[i].pass.on_attention; ++i) {
    const at::Tensor own = attended.weights.unflatten(0, {kv_heads, sequences}).select(1, static_cast<std::int64_t>(i));
    readings[i].pass.on_attention(layer.index, own.slice(2, -lengths[i]).contiguous());
  }
  const at::Tensor mixed = attended.mixed.to(queries.scalar_type()).reshape(rows.sizes());
  return mixed.permute({1, 3, 0, 2, 4}).reshape({sequences * tokens, -1});
}

at::Tensor attend_within(std::optional<std::int64_t> window, const at::Tensor& queries, const at::Tensor& keys,
                         const at::Tensor& values, double drop) {
  const at::ScalarType wide = product_type(queries);
  std::optional<at::Tensor> visible;
  if (const std::int64_t tokens = queries.size(2); window && *window < tokens) {
    visible = queries.new_ones({tokens, tokens}, at::kBool).tril_().triu_(1 - *window);
  }
  if (!queries.is_cpu()) avoid_cudnn_attention();
  // Repeating the KV heads costs a GPU little, and `enable_gqa` may cost it tokens x tokens weights for each head.
  const auto for_each_head = [&](const at::Tensor& each) {
    if (each.is_cpu()) return each.to(wide);
    return each.unsqueeze(2).expand({-1, -1, queries.size(1) / each.size(1), -1, -1}).flatten(1, 2);
  };
  const at::Tensor mixed =
      at::scaled_dot_product_attention(queries.to(wide), for_each_head(keys), for_each_head(values), visible, drop,
                                       /*is_causal=*/!visible, /*scale=*/std::nullopt, /*enable_gqa=*/queries.is_cpu());
  return mixed.to(queries.scalar_type()).transpose(1, 2).flatten(2);
}

}  // namespace ladon::lm
