#include "plugins/lm/cached_model.h"

#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include "plugins/lm/attention.h"

namespace ladon::lm {

void CachedModel::load(at::Device device, at::ScalarType dtype) {
  Tensors weights = fetch_weights_();
  for (auto& [name, weight] : weights) weight = weight.to(device, dtype);
  const auto select = [&](const std::vector<WeightSpec>& specs) {
    std::vector<at::Tensor> selected;
    for (const WeightSpec& spec : specs) selected.push_back(weights.at(spec.name));
    return selected;
  };
  const Layout layout = architecture_->layout();
  embedding_ = select(layout.embedding);
  blocks_.clear();
  for (const Layout::Block& block : layout.blocks) blocks_.push_back({select(block.attention), select(block.mlp)});
  output_ = select(layout.output);
}

at::Tensor CachedModel::forward(std::span<const Token> tokens, KvCache& cache, const Pass& pass) const {
  check(tokens, cache);
  const Architecture& model = *architecture_;
  const Positions positions = model.positions(cache.tokens_seen, std::ssize(tokens), embedding_[0].options());
  const at::Tensor ids = at::tensor(at::IntArrayRef(tokens.data(), tokens.size())).to(embedding_[0].device());

  std::size_t layer = 0;
  const Attend through_cache = [&](const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                                   double) {
    cache.layers[layer].append(keys, values, cache.tokens_seen);
    return attend(queries, cache.layers[layer], static_cast<int>(layer), pass);
  };
  at::Tensor hidden = model.embed(ids, positions, embedding_, /*training=*/false);
  for (; layer < blocks_.size(); ++layer) {
    hidden =
        hidden.add(model.attention(hidden, positions, through_cache, blocks_[layer].attention, /*training=*/false));
    if (layer == blocks_.size() - 1) {  // From here on nothing is cached, so only the logits' row matters.
      if (!pass.logits) break;
      hidden = hidden.narrow(0, -1, 1);
    }
    hidden = hidden.add(model.mlp(hidden, blocks_[layer].mlp, /*training=*/false));
  }
  cache.tokens_seen += std::ssize(tokens);
  if (!pass.logits) return {};
  return model.logits(hidden, output_).squeeze(0).to(at::kFloat);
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
