#include "plugins/lm/models/architectures/llama.h"

#include <ATen/ops/embedding.h>
#include <ATen/ops/rms_norm.h>
#include <fmt/format.h>

#include "plugins/lm/kernels/cpu_rows.h"
#include "plugins/lm/kernels/projection.h"
#include "plugins/lm/kernels/training_ops.h"
#include "plugins/lm/models/architectures/table.h"
#include "plugins/lm/models/config_json.h"

namespace ladon::lm {
namespace {

LlamaConfig read_llama_config(const Config& json, std::optional<int> default_head_size) {
  for (const char* key : {"attention_bias", "mlp_bias"}) {
    if (json.get(key, false)) throw json[key].error("only false is supported");
  }
  if (const auto activation = json.get<std::string>("hidden_act", "silu"); activation != "silu") {
    throw json["hidden_act"].error(fmt::format("the activation '{}' is not supported; silu is", activation));
  }

  LlamaConfig config;
  config.vocabulary = read_size(json, "vocab_size");
  config.hidden_size = read_size(json, "hidden_size");
  config.intermediate_size = read_size(json, "intermediate_size");
  config.layers = read_size(json, "num_hidden_layers");
  config.query_heads = read_size(json, "num_attention_heads");
  config.kv_heads = read_size(json, "num_key_value_heads", config.query_heads);
  config.head_size = read_size(json, "head_dim",
                               default_head_size.value_or(static_cast<int>(config.hidden_size / config.query_heads)));
  if (config.query_heads % config.kv_heads != 0) {
    throw json["num_key_value_heads"].error(fmt::format("must divide the {} attention heads", config.query_heads));
  }
  if (config.head_size % 2 != 0) throw json.error(fmt::format("the head size {} is odd", config.head_size));
  config.norm_epsilon = json.get("rms_norm_eps", 1e-6);
  config.attention_dropout = read_probability(json, "attention_dropout", 0);
  config.initial_deviation = json.get("initializer_range", 0.02);
  config.tied_embeddings = json.get("tie_word_embeddings", false);
  config.bos = json.get<std::optional<Token>>("bos_token_id", std::nullopt);
  config.eos = read_eos_tokens(json);
  return config;
}

}  // namespace

Llama::Llama(const Config& json, const std::optional<RopeScaling>& scaling, std::optional<int> default_head_size)
    : config_(read_llama_config(json, default_head_size)), rope_(json, scaling, config_.head_size) {}

ModelInfo Llama::info() const {
  return {config_.layers, config_.kv_heads, config_.vocabulary, config_.bos, config_.eos, rope_.frequencies()};
}

Layout Llama::layout() const {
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

Positions Llama::positions(const at::Tensor& numbers, at::ScalarType dtype) const {
  return rope_.rotation(numbers, dtype);
}

at::Tensor Llama::embed(const at::Tensor& tokens, const Positions&, Weights weights, bool) const {
  return at::embedding(weights[0], tokens);
}

at::Tensor Llama::attention(const at::Tensor& hidden, const Positions& positions, const Attend& attend, Weights weights,
                            bool training) const {
  const auto& [scale, query_key_value, output] = unpack<3>(weights);
  const std::vector<at::Tensor> parts = rotate_and_split(project_heads(normalise(hidden, scale), weights), positions);
  return project(attend(parts[0], parts[1], parts[2], training ? config_.attention_dropout : 0), output);
}

std::vector<at::Tensor> Llama::rotate_and_split(const at::Tensor& heads, const Positions& positions) const {
  const int rotated = config_.query_heads + config_.kv_heads;
  if (has_training_ops(heads) && heads.dim() == 4) {
    return fused_rotation(heads, positions, rotated)
        .split_with_sizes({config_.query_heads, config_.kv_heads, config_.kv_heads}, -3);
  }
  const std::vector<at::Tensor> halves = heads.split_with_sizes({rotated, config_.kv_heads}, -3);
  std::vector<at::Tensor> parts =
      Rope::rotate(halves[0], positions).split_with_sizes({config_.query_heads, config_.kv_heads}, -3);
  parts.push_back(halves[1]);
  return parts;
}

at::Tensor Llama::project_heads(const at::Tensor& normalised, Weights weights) const {
  return split_heads(project(normalised, weights[1]), config_.head_size);
}

at::Tensor Llama::mlp(const at::Tensor& hidden, Weights weights, bool) const {
  const auto& [scale, gate_up, down] = unpack<3>(weights);
  return project(project_gated(normalise(hidden, scale), gate_up), down);
}

at::Tensor Llama::logits(const at::Tensor& hidden, Weights weights) const {
  const auto& [scale, head] = unpack<2>(weights);
  return project(normalise(hidden, scale), head);
}

at::Tensor Llama::normalise(const at::Tensor& values, const at::Tensor& scale) const {
  if (has_training_ops(values)) return fused_rms_norm(values, scale, config_.norm_epsilon);
  if (suit_row_kernels(values, scale)) return rms_norm_on_cpu(values, scale, config_.norm_epsilon);
  return at::rms_norm(values, {values.size(-1)}, scale, config_.norm_epsilon);
}

WeightSpec Llama::norm(const std::string& module) const {
  return plain_weight(module + ".weight", {config_.hidden_size}, 1, 0);
}

WeightSpec Llama::matrix(const std::string& module, std::int64_t outputs, std::int64_t inputs) const {
  return plain_weight(module + ".weight", {outputs, inputs}, 0, config_.initial_deviation);
}

Layout::Block Llama::block(const std::string& prefix) const {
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

std::shared_ptr<const Architecture> read_llama(const Config& json, const std::optional<RopeScaling>& scaling) {
  return std::make_shared<Llama>(json, scaling);
}

}  // namespace ladon::lm
