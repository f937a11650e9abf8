#pragma once

#include "plugins/lm/models/architecture.h"
#include "plugins/lm/models/rope.h"

namespace ladon::lm {

struct LlamaConfig {
  std::int64_t vocabulary = 0;
  std::int64_t hidden_size = 0;
  std::int64_t intermediate_size = 0;
  int layers = 0;
  int query_heads = 0;
  int kv_heads = 0;
  std::int64_t head_size = 0;
  double norm_epsilon = 0;
  double attention_dropout = 0;
  double initial_deviation = 0;
  bool tied_embeddings = false;
  std::optional<Token> bos;
  Tokens eos;
};

/// Llama: RMS norms, rotary embeddings, grouped-query attention and a gated MLP. An architecture that differs from it
/// in a few parts derives from it.
class Llama : public Architecture {
 public:
  /// `scaling`, if given, replaces the RoPE scaling of config.json.
  /// `default_head_size` stands for an absent `head_dim`; without it, the heads share the hidden size.
  Llama(const Config& json, const std::optional<RopeScaling>& scaling,
        std::optional<int> default_head_size = std::nullopt);

  ModelInfo info() const override;
  Layout layout() const override;
  Positions positions(const at::Tensor& numbers, at::ScalarType dtype) const override;
  at::Tensor embed(const at::Tensor& tokens, const Positions& positions, Weights weights, bool training) const override;
  at::Tensor attention(const at::Tensor& hidden, const Positions& positions, const Attend& attend, Weights weights,
                       bool training) const override;
  at::Tensor mlp(const at::Tensor& hidden, Weights weights, bool training) const override;
  at::Tensor logits(const at::Tensor& hidden, Weights weights) const override;

 protected:
  /// A block's weights. Those of attention are the norm, the stacked projection, the output's, and any further ones.
  virtual Layout::Block block(const std::string& prefix) const;
  /// The heads of the queries, the keys and the values before their rotation: [..., heads, tokens, head size].
  virtual at::Tensor project_heads(const at::Tensor& normalised, Weights weights) const;
  /// The RMS norm over the last dimension.
  at::Tensor normalise(const at::Tensor& values, const at::Tensor& scale) const;

  LlamaConfig config_;

 private:
  /// The rotated queries and keys, and the values.
  std::vector<at::Tensor> rotate_and_split(const at::Tensor& heads, const Positions& positions) const;
  WeightSpec norm(const std::string& module) const;
  WeightSpec matrix(const std::string& module, std::int64_t outputs, std::int64_t inputs) const;

  Rope rope_;
};

}  // namespace ladon::lm
