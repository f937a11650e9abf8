#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include "plugins/lm/kernels/projection.h"
#include "plugins/lm/models/architecture.h"

namespace ladon::lm {
namespace {

class Llama final : public Architecture {
 public:
  explicit Llama(LlamaConfig config) : config_(std::move(config)), frequencies_(rope_frequencies(config_)) {}

  ModelInfo info() const override {
    return {config_.layers, config_.kv_heads, config_.vocabulary, config_.bos, config_.eos};
  }

  Layout layout() const override {
    const WeightSpec embedding = matrix("model.embed_tokens", config_.vocabulary, config_.hidden_size);
    Layout layout;
    layout.embedding = {embedding};
    for (int layer = 0; layer < config_.layers; ++layer) {
      layout.blocks.push_back(block(fmt::format("model.layers.{}.", layer)));
    }
    layout.output = {norm("model.norm"),
                     config_.tied_embeddings ? embedding : matrix("lm_head", config_.vocabulary, config_.hidden_size)};
    return layout;
  }

  std::optional<std::int64_t> most_tokens() const override { return std::nullopt; }

  // The cosines and the signed sines of the rotation, each [tokens, head size].
  Positions positions(const at::Tensor& numbers, at::ScalarType dtype) const override {
    const at::Tensor angles = numbers.to(at::kFloat).outer(at::tensor(frequencies_).to(numbers.device()));
    const at::Tensor cos = angles.cos().to(dtype);
    const at::Tensor sin = angles.sin().to(dtype);
    return {at::cat({cos, cos}, 1), at::cat({sin.neg(), sin}, 1)};
  }

  at::Tensor embed(const at::Tensor& tokens, const Positions&, Weights weights, bool) const override {
    return at::embedding(weights[0], tokens);
  }

  at::Tensor attention(const at::Tensor& hidden, const Positions& positions, const Attend& attend, Weights weights,
                       bool training) const override {
    const auto& [scale, query_key_value, output] = unpack<3>(weights);
    const auto& [cos, signed_sin] = unpack<2>(positions);
    const at::Tensor heads = split_heads(project(normalise(hidden, scale), query_key_value), config_.head_size);
    const std::vector<at::Tensor> parts =
        heads.split_with_sizes({config_.query_heads + config_.kv_heads, config_.kv_heads}, -3);

    // Component i pairs with component i + size / 2, so rolling a head by half its size lines the partners up.
    const std::vector<at::Tensor> rotated = parts[0]
                                                .mul(cos)
                                                .addcmul_(parts[0].roll(config_.head_size / 2, -1), signed_sin)
                                                .split_with_sizes({config_.query_heads, config_.kv_heads}, -3);
    return project(attend(rotated[0], rotated[1], parts[1], training ? config_.attention_dropout : 0), output);
  }

  at::Tensor mlp(const at::Tensor& hidden, Weights weights, bool) const override {
    const auto& [scale, gate_up, down] = unpack<3>(weights);
    const std::vector<at::Tensor> halves = project(normalise(hidden, scale), gate_up).chunk(2, -1);
    return project(at::silu(halves[0]).mul(halves[1]), down);
  }

  at::Tensor logits(const at::Tensor& hidden, Weights weights) const override {
    const auto& [scale, head] = unpack<2>(weights);
    return project(normalise(hidden, scale), head);
  }

 private:
  at::Tensor normalise(const at::Tensor& hidden, const at::Tensor& scale) const {
    return at::rms_norm(hidden, {config_.hidden_size}, scale, config_.norm_epsilon);
  }

  WeightSpec norm(const std::string& module) const {
    return plain_weight(module + ".weight", {config_.hidden_size}, 1, 0);
  }

  WeightSpec matrix(const std::string& module, std::int64_t outputs, std::int64_t inputs) const {
    return plain_weight(module + ".weight", {outputs, inputs}, 0, config_.initial_deviation);
  }

  Layout::Block block(const std::string& prefix) const {
    const std::int64_t hidden = config_.hidden_size;
    const std::int64_t inner = config_.intermediate_size;
    const std::int64_t queries = config_.query_heads * config_.head_size;
    const std::int64_t keys = config_.kv_heads * config_.head_size;
    const auto piece = [&](const char* module, std::int64_t outputs) {
      return WeightSpec::Piece{prefix + module + ".weight", {outputs, hidden}};
    };
    const auto stacked = [&](const char* module, std::vector<WeightSpec::Piece> pieces) {
      return WeightSpec{prefix + module + ".weight", std::move(pieces), false, 0, config_.initial_deviation};
    };
    return {{norm(prefix + "input_layernorm"),
             stacked("self_attn.qkv_proj", {piece("self_attn.q_proj", queries), piece("self_attn.k_proj", keys),
                                            piece("self_attn.v_proj", keys)}),
             matrix(prefix + "self_attn.o_proj", hidden, queries)},
            {norm(prefix + "post_attention_layernorm"),
             stacked("mlp.gate_up_proj", {piece("mlp.gate_proj", inner), piece("mlp.up_proj", inner)}),
             matrix(prefix + "mlp.down_proj", hidden, inner)}};
  }

  LlamaConfig config_;
  std::vector<float> frequencies_;
};

}  // namespace

std::shared_ptr<const Architecture> read_llama(const Config& json, const std::optional<RopeScaling>& scaling) {
  return std::make_shared<Llama>(read_llama_config(json, scaling));
}

}  // namespace ladon::lm
