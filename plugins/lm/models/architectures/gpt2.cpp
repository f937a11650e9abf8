#include <cmath>

#include <ATen/ops/dropout.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <fmt/format.h>

#include "plugins/lm/kernels/projection.h"
#include "plugins/lm/models/architectures/table.h"
#include "plugins/lm/models/config_json.h"

namespace ladon::lm {
namespace {

// The `approximate` argument of at::gelu for the model's activation.
const char* read_gelu(const Config& json) {
  const auto name = json.get<std::string>("activation_function", "gelu_new");
  if (name == "gelu_new" || name == "gelu_pytorch_tanh") return "tanh";
  if (name == "gelu") return "none";
  throw json["activation_function"].error(
      fmt::format("the activation '{}' is not supported; gelu_new, gelu_pytorch_tanh and gelu are", name));
}

void require_flag(const Config& json, const char* key, bool supported) {
  if (json.get(key, supported) != supported) throw json[key].error(fmt::format("only {} is supported", supported));
}

class Gpt2 final : public Architecture {
 public:
  explicit Gpt2(const Config& json)
      : vocabulary_(read_size(json, "vocab_size", 50257)),
        most_tokens_(read_size(json, "n_positions", 1024)),
        hidden_size_(read_size(json, "n_embd", 768)),
        inner_size_(read_size(json, "n_inner", 4 * hidden_size_)),
        layers_(read_size(json, "n_layer", 12)),
        heads_(read_size(json, "n_head", 12)),
        gelu_(read_gelu(json)),
        norm_epsilon_(json.get("layer_norm_epsilon", 1e-5)),
        embedding_dropout_(read_probability(json, "embd_pdrop", 0.1)),
        attention_dropout_(read_probability(json, "attn_pdrop", 0.1)),
        residual_dropout_(read_probability(json, "resid_pdrop", 0.1)),
        initial_deviation_(json.get("initializer_range", 0.02)),
        tied_embeddings_(json.get("tie_word_embeddings", true)),
        bos_(json.get<std::optional<Token>>("bos_token_id", std::nullopt)),
        eos_(read_eos_tokens(json)) {
    require_flag(json, "scale_attn_weights", true);
    require_flag(json, "scale_attn_by_inverse_layer_idx", false);
    require_flag(json, "add_cross_attention", false);
    if (hidden_size_ % heads_ != 0) {
      throw json.find("n_head").value_or(json).error(fmt::format("n_head must divide n_embd, {}", hidden_size_));
    }
  }

  ModelInfo info() const override { return {layers_, heads_, vocabulary_, bos_, eos_}; }

  Layout layout() const override {
    const auto table = [&](const char* name, std::int64_t rows) {
      return plain_weight(name, {rows, hidden_size_}, 0, initial_deviation_);
    };
    Layout layout;
    layout.embedding = {table("transformer.wte.weight", vocabulary_), table("transformer.wpe.weight", most_tokens_)};
    for (int layer = 0; layer < layers_; ++layer) {
      const std::string prefix = fmt::format("transformer.h.{}.", layer);
      layout.blocks.push_back(
          {half_block(prefix + "ln_1", prefix + "attn.", "c_attn", 3 * std::int64_t{hidden_size_}, hidden_size_),
           half_block(prefix + "ln_2", prefix + "mlp.", "c_fc", inner_size_, inner_size_)});
    }
    layout.output = norm("transformer.ln_f");
    layout.output.push_back(tied_embeddings_ ? layout.embedding[0] : table("lm_head.weight", vocabulary_));
    return layout;
  }

  std::optional<std::int64_t> most_tokens() const override { return most_tokens_; }

  Positions positions(const at::Tensor& numbers, at::ScalarType) const override { return {numbers}; }

  at::Tensor embed(const at::Tensor& tokens, const Positions& positions, Weights weights,
                   bool training) const override {
    const auto& [by_token, by_position] = unpack<2>(weights);
    const at::Tensor sum = at::embedding(by_token, tokens).add(at::embedding(by_position, positions[0]));
    return at::dropout(sum, embedding_dropout_, training);
  }

  at::Tensor attention(const at::Tensor& hidden, const Positions&, const Attend& attend, Weights weights,
                       bool training) const override {
    const std::vector<at::Tensor> parts = split_heads(project_in(hidden, weights), hidden_size_ / heads_).chunk(3, -3);
    return project_out(attend(parts[0], parts[1], parts[2], training ? attention_dropout_ : 0), weights, training);
  }

  at::Tensor mlp(const at::Tensor& hidden, Weights weights, bool training) const override {
    return project_out(at::gelu(project_in(hidden, weights), gelu_), weights, training);
  }

  at::Tensor logits(const at::Tensor& hidden, Weights weights) const override {
    const auto& [scale, shift, head] = unpack<3>(weights);
    return project(at::layer_norm(hidden, {hidden_size_}, scale, shift, norm_epsilon_), head);
  }

 private:
  std::vector<WeightSpec> norm(const std::string& module) const {
    return {plain_weight(module + ".weight", {hidden_size_}, 1, 0),
            plain_weight(module + ".bias", {hidden_size_}, 0, 0)};
  }

  // Attention and the MLP have the same parts: a norm, a projection to `inner_in` values, and one back from
  // `inner_out`.
  std::vector<WeightSpec> half_block(const std::string& norm_module, const std::string& prefix,
                                     const char* first_module, std::int64_t inner_in, std::int64_t inner_out) const {
    std::vector<WeightSpec> specs = norm(norm_module);
    const auto add = [&](const std::string& module, std::int64_t outputs, std::int64_t inputs, double deviation) {
      specs.push_back(plain_weight(module + ".weight", {outputs, inputs}, 0, deviation));
      specs.back().stored_transposed = true;
      specs.push_back(plain_weight(module + ".bias", {outputs}, 0, 0));
    };
    add(prefix + first_module, inner_in, hidden_size_, initial_deviation_);
    // Smaller, so that the variance of the sum of all residuals does not grow with the depth.
    add(prefix + "c_proj", hidden_size_, inner_out, initial_deviation_ / std::sqrt(2.0 * layers_));
    return specs;
  }

  at::Tensor project_in(const at::Tensor& hidden, Weights weights) const {
    const auto& [scale, shift, matrix, bias] = unpack<4>(weights);
    return project(at::layer_norm(hidden, {hidden_size_}, scale, shift, norm_epsilon_), matrix, bias);
  }

  at::Tensor project_out(const at::Tensor& inner, Weights weights, bool training) const {
    const auto& [matrix, bias] = unpack<2>(weights.last(2));
    return at::dropout(project(inner, matrix, bias), residual_dropout_, training);
  }

  int vocabulary_;
  int most_tokens_;
  int hidden_size_;
  int inner_size_;
  int layers_;
  int heads_;
  const char* gelu_;
  double norm_epsilon_;
  double embedding_dropout_;
  double attention_dropout_;
  double residual_dropout_;
  double initial_deviation_;
  bool tied_embeddings_;
  std::optional<Token> bos_;
  Tokens eos_;
};

}  // namespace

std::shared_ptr<const Architecture> read_gpt2(const Config& json, const std::optional<RopeScaling>& scaling) {
  if (scaling) throw ArgumentError("rope_scaling", "GPT-2 has no rotary embedding to scale", {"set it to null"});
  return std::make_shared<Gpt2>(json);
}

}  // namespace ladon::lm
