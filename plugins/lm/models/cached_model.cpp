#include "plugins/lm/models/cached_model.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <ladon/error.h>

#include "plugins/lm/kernels/attention.h"
#include "plugins/lm/kernels/huge_pages.h"
#include "plugins/lm/kernels/projection.h"
#include "plugins/torch/transfer.h"

namespace ladon::lm {
namespace {

at::Tensor joined(const std::vector<at::Tensor>& parts) { return parts.size() == 1 ? parts[0] : at::cat(parts); }

// Groups the readings into passes of at most `most` tokens. Only a reading that is longer than that is cut.
std::vector<std::vector<Reading>> plan_passes(std::span<const Reading> readings, std::size_t most) {
  std::vector<std::vector<Reading>> passes;
  std::size_t room = 0;
  for (const Reading& whole : readings) {
    for (std::span<const Token> left = whole.tokens; !left.empty();) {
      const std::size_t count = std::min(left.size(), most);
      if (count > room) {
        passes.emplace_back();
        room = most;
      }
      Reading& piece = passes.back().emplace_back(whole);
      piece.tokens = left.first(count);
      left = left.subspan(count);
      piece.pass.logits = whole.pass.logits && left.empty();
      room -= count;
    }
  }
  return passes;
}

// `attend` for the last token of each reading that wants logits.
at::Tensor attend_for_logits(const at::Tensor& queries, std::span<const Reading> readings,
                             const AttentionLayer& layer) {
  std::vector<at::Tensor> mixed{queries.new_empty({0, queries.size(0) * queries.size(2)})};
  std::int64_t end = 0;
  for (const Reading& reading : readings) {
    end += std::ssize(reading.tokens);
    if (reading.pass.logits) {
      const LayerCache& cache = reading.cache->layers[static_cast<std::size_t>(layer.index)];
      mixed.push_back(attend(queries.narrow(1, end - 1, 1), cache, layer, reading.pass));
    }
  }
  return at::cat(mixed);
}

}  // namespace

void CachedModel::load(at::Device device, at::ScalarType dtype) {
  Tensors weights = fetch_weights_();
  const auto place = [&](const WeightSpec& spec) {
    return weights.at(spec.name) = weights.at(spec.name).to(device, dtype);
  };
  HugePages pages;
  const auto prepare = [&](const at::Tensor& matrix) {
    return device.is_cpu() ? pages.copy(prepare_projection(matrix)) : prepare_projection(matrix);
  };
  const auto take = [&](const std::vector<WeightSpec>& specs) {
    std::vector<at::Tensor> taken;
    for (const WeightSpec& spec : specs) {
      const at::Tensor weight = place(spec);
      weights.erase(spec.name);  // So that the model is never in memory twice.
      taken.push_back(weight.dim() == 2 ? prepare(weight) : weight);
    }
    return taken;
  };
  const Layout layout = architecture_->layout();
  embedding_.clear();
  for (const WeightSpec& spec : layout.embedding) embedding_.push_back(place(spec));
  blocks_.clear();
  for (const Layout::Block& block : layout.blocks) blocks_.push_back({take(block.attention), take(block.mlp)});
  output_ = take(layout.output);
}

at::Tensor CachedModel::forward(std::span<const Token> tokens, KvCache& cache, const Pass& pass) const {
  const Reading reading{tokens, &cache, pass};
  return forward_together({&reading, 1}).front();
}

std::vector<at::Tensor> CachedModel::forward_together(std::span<const Reading> readings) const {
  // The activations of this many tokens stay in a CPU's caches from one operation to the next.
  constexpr std::size_t cpu_tokens = 256;
  // This many fill a GPU. Masks, and the attention that a policy reads, then grow only with the length of the cache.
  constexpr std::size_t gpu_tokens = 2048;
  for (const Reading& reading : readings) check(reading.tokens, *reading.cache);
  std::vector<at::Tensor> logits(readings.size());
  if (readings.empty()) return logits;

  std::vector<at::Tensor> last_states;
  for (const std::vector<Reading>& pass : plan_passes(readings, embedding_[0].is_cpu() ? cpu_tokens : gpu_tokens)) {
    if (at::Tensor states = pass_through_blocks(pass); states.defined()) last_states.push_back(std::move(states));
    for (const Reading& reading : pass) reading.cache->tokens_seen += std::ssize(reading.tokens);
  }
  if (last_states.empty()) return logits;

  const at::Tensor rows = architecture_->logits(joined(last_states), output_).to(at::kFloat);
  std::int64_t row = 0;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (readings[i].pass.logits) logits[i] = rows[row++];
  }
  return logits;
}

Positions CachedModel::positions_of(std::span<const Reading> readings) const {
  std::vector<std::int64_t> numbers;
  for (const Reading& reading : readings) {
    for (std::int64_t i = 0; i < std::ssize(reading.tokens); ++i) numbers.push_back(reading.cache->tokens_seen + i);
  }
  return architecture_->positions(upload(at::tensor(numbers), embedding_[0].device()), embedding_[0].scalar_type());
}

at::Tensor CachedModel::pass_through_blocks(std::span<const Reading> readings) const {
  const Architecture& model = *architecture_;
  Tokens tokens;
  std::vector<std::int64_t> rows_for_logits;
  for (const Reading& reading : readings) {
    tokens.insert(tokens.end(), reading.tokens.begin(), reading.tokens.end());
    if (reading.pass.logits) rows_for_logits.push_back(std::ssize(tokens) - 1);
  }
  const at::Device device = embedding_[0].device();
  const Positions positions = positions_of(readings);

  std::size_t layer = 0;
  // Of the last layer only keys and values are cached, so unless its attention is watched, only the logits' rows
  // attend. Other devices gain more from a batch.
  const bool is_watched = std::ranges::any_of(readings, [](const Reading& each) { return !!each.pass.on_attention; });
  const auto needs_only_logits = [&] { return layer == blocks_.size() - 1 && !is_watched && device.is_cpu(); };
  const Attend through_caches = [&](const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                                    double) {
    const AttentionLayer this_layer{static_cast<int>(layer), model.window(static_cast<int>(layer))};
    std::vector<at::Tensor> mixed;
    std::int64_t first = 0;
    const auto rows_of = [&](const at::Tensor& all, std::int64_t start, std::int64_t count) {
      return readings.size() == 1 ? all : all.narrow(1, start, count);
    };
    for (const auto& [own_tokens, cache, pass] : readings) {
      const std::int64_t count = std::ssize(own_tokens);
      cache->layers[layer].append(rows_of(keys, first, count), rows_of(values, first, count), cache->tokens_seen);
      if (pass.on_queries) pass.on_queries(this_layer.index, rows_of(queries, first, count));
      first += count;
    }
    if (needs_only_logits()) return attend_for_logits(queries, readings, this_layer);
    first = 0;
    for (std::span<const Reading> left = readings; !left.empty();) {
      const std::span<const Reading> batch = left.first(device.is_cpu() ? 1 : count_batchable(left, this_layer));
      const std::int64_t count = std::ssize(batch) * std::ssize(batch[0].tokens);
      mixed.push_back(attend_in_batch(rows_of(queries, first, count), batch, this_layer));
      first += count;
      left = left.subspan(batch.size());
    }
    return joined(mixed);
  };
  at::Tensor hidden = model.embed(upload(at::tensor(tokens), device), positions, embedding_, /*training=*/false);
  for (; layer < blocks_.size(); ++layer) {
    at::Tensor change =
        model.attention(hidden, positions, through_caches, blocks_[layer].attention, /*training=*/false);
    if (layer == blocks_.size() - 1) {  // From here on nothing is cached, so only the logits' rows matter.
      if (rows_for_logits.empty()) return {};
      const at::Tensor rows = upload(at::tensor(rows_for_logits), device);
      hidden = hidden.index_select(0, rows);
      if (!needs_only_logits()) change = change.index_select(0, rows);
    }
    hidden.add_(change);
    hidden.add_(model.mlp(hidden, blocks_[layer].mlp, /*training=*/false));
  }
  return hidden;
}

void CachedModel::check(std::span<const Token> tokens, const KvCache& cache) const {
  if (embedding_.empty()) throw Error("the model's weights are not loaded");
  if (tokens.empty()) throw Error("the model was given no token to read");
  for (const Token token : tokens) {
    if (token < 0 || token >= info_.vocabulary) {
      throw Error(Diagnostic{
          .message = fmt::format("the token {} is outside the model's vocabulary of {}", token, info_.vocabulary),
          .notes = {"is the tokenizer this model's own?"}});
    }
  }
  const std::int64_t length = cache.tokens_seen + std::ssize(tokens);
  if (const auto limit = architecture_->most_tokens(); limit && length > *limit) {
    throw Error(
        Diagnostic{.message = fmt::format("the model has {} positions, and was given {} tokens", *limit, length),
                   .notes = {"evicted tokens count too; shorten the prompts"}});
  }
}

}  // namespace ladon::lm
