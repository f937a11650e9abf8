#include "plugins/lm/llama.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include "plugins/lm/attention.h"
#include "plugins/lm/products.h"

namespace ladon::lm {

Llama::Llama(LlamaConfig config, std::function<Tensors()> fetch_weights)
    : config_(std::move(config)),
      info_{config_.layers, config_.kv_heads, config_.vocabulary, config_.bos, config_.eos},
      fetch_weights_(std::move(fetch_weights)) {}

void Llama::load(at::Device device, at::ScalarType dtype) {
  Tensors stored = fetch_weights_();
  // Each stored tensor is dropped once it is converted, so the model is never in memory twice.
  const auto take = [&](const std::string& module, at::IntArrayRef shape) {
    const std::string name = module + ".weight";
    try {
      const at::Tensor weight = require_tensor(stored, name, shape);
      stored.erase(name);
      return weight.to(device, dtype);
    } catch (const Error& error) {
      throw Error(fmt::format("the model's weights do not fit its config.json: {}", error.diagnostic().message));
    }
  };
  const std::int64_t hidden = config_.hidden_size;
  const std::int64_t inner = config_.intermediate_size;
  const std::int64_t queries = config_.query_heads * config_.head_size;
  const std::int64_t keys = config_.kv_heads * config_.head_size;

  embedding_ = take("model.embed_tokens", {config_.vocabulary, hidden});
  blocks_.clear();
  for (int layer = 0; layer < config_.layers; ++layer) {
    const auto part = [&](std::string_view module, at::IntArrayRef shape) {
      return take(fmt::format("model.layers.{}.{}", layer, module), shape);
    };
    blocks_.push_back({
        .attention_norm = part("input_layernorm", {hidden}),
        .query_key_value =
            at::cat({part("self_attn.q_proj", {queries, hidden}), part("self_attn.k_proj", {keys, hidden}),
                     part("self_attn.v_proj", {keys, hidden})}),
        .attention_output = part("self_attn.o_proj", {hidden, queries}),
        .mlp_norm = part("post_attention_layernorm", {hidden}),
        .gate_up = at::cat({part("mlp.gate_proj", {inner, hidden}), part("mlp.up_proj", {inner, hidden})}),
        .down = part("mlp.down_proj", {hidden, inner}),
    });
  }
  final_norm_ = take("model.norm", {hidden});
  head_ = config_.tied_embeddings ? embedding_ : take("lm_head", {config_.vocabulary, hidden});
  frequencies_ = at::tensor(rope_frequencies(config_)).to(device);
}

at::Tensor Llama::forward(std::span<const Token> tokens, KvCache& cache, const Pass& pass) const {
  at::Tensor hidden = embed(tokens);
  const Rotation turn = rotation(cache.tokens_seen, std::ssize(tokens));
  for (int layer = 0; layer < config_.layers; ++layer) {
    hidden = hidden.add(self_attention(hidden, turn, layer, cache, pass));
    if (layer == config_.layers - 1) {  // From here on nothing is cached, so only the logits' row matters.
      if (!pass.logits) break;
      hidden = hidden.narrow(0, -1, 1);
    }
    hidden = hidden.add(mlp(hidden, blocks_[static_cast<std::size_t>(layer)]));
  }
  cache.tokens_seen += std::ssize(tokens);
  if (!pass.logits) return {};
  return project(normalise(hidden, final_norm_), head_).squeeze(0).to(at::kFloat);
}

at::Tensor Llama::embed(std::span<const Token> tokens) const {
  if (!embedding_.defined()) throw Error("the model's weights are not loaded");
  if (tokens.empty()) throw Error("the model was given no token to read");
  for (const Token token : tokens) {
    if (token < 0 || token >= config_.vocabulary) {
      throw Error(Diagnostic{
          .message = fmt::format("the token {} is outside the model's vocabulary of {}", token, config_.vocabulary),
          .notes = {"is the tokenizer this model's own?"}});
    }
  }
  const at::Tensor ids = at::tensor(at::IntArrayRef(tokens.data(), tokens.size()));
  return embedding_.index_select(0, ids.to(embedding_.device()));
}

Llama::Rotation Llama::rotation(std::int64_t first_position, std::int64_t count) const {
  const at::Tensor angles =
      at::arange(first_position, first_position + count, frequencies_.options()).outer(frequencies_);
  const at::Tensor cos = angles.cos().to(embedding_.scalar_type());
  const at::Tensor sin = angles.sin().to(embedding_.scalar_type());
  return {at::cat({cos, cos}, 1), at::cat({sin.neg(), sin}, 1)};
}

at::Tensor Llama::normalise(const at::Tensor& hidden, const at::Tensor& weight) const {
  return at::rms_norm(hidden, {config_.hidden_size}, weight, config_.norm_epsilon);
}

at::Tensor Llama::self_attention(const at::Tensor& hidden, const Rotation& turn, int layer, KvCache& cache,
                                 const Pass& pass) const {
  const Block& block = blocks_[static_cast<std::size_t>(layer)];
  const std::int64_t query_heads = config_.query_heads;
  const std::int64_t kv_heads = config_.kv_heads;
  const at::Tensor heads = project(normalise(hidden, block.attention_norm), block.query_key_value)
                               .view({hidden.size(0), -1, config_.head_size})
                               .transpose(0, 1);

  // Component i pairs with component i + size / 2, so rolling a head by half its size lines the partners up.
  const at::Tensor queries_and_keys = heads.narrow(0, 0, query_heads + kv_heads);
  const at::Tensor rotated =
      queries_and_keys.mul(turn.cos).addcmul_(queries_and_keys.roll(config_.head_size / 2, 2), turn.signed_sin);

  LayerCache& slots = cache.layers[static_cast<std::size_t>(layer)];
  slots.append(rotated.narrow(0, query_heads, kv_heads), heads.narrow(0, -kv_heads, kv_heads), cache.tokens_seen);
  return project(attend(rotated.narrow(0, 0, query_heads), slots, layer, pass), block.attention_output);
}

at::Tensor Llama::mlp(const at::Tensor& hidden, const Block& block) const {
  const std::vector<at::Tensor> halves = project(normalise(hidden, block.mlp_norm), block.gate_up).chunk(2, 1);
  return project(at::silu(halves[0]).mul_(halves[1]), block.down);
}

}  // namespace ladon::lm
