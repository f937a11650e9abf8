#pragma once

#include <functional>
#include <vector>

#include <ladon/lm/language_model.h>
#include <ladon/torch/safetensors.h>

#include "plugins/lm/llama_config.h"

namespace ladon::lm {

class Llama final : public LanguageModel {
 public:
  /// `fetch_weights` gives the tensors under transformers' names. `load` calls it.
  Llama(LlamaConfig config, std::function<Tensors()> fetch_weights);

  const ModelInfo& info() const override { return info_; }
  void load(at::Device device, at::ScalarType dtype) override;
  at::Tensor forward(std::span<const Token> tokens, KvCache& cache, const Pass& pass) const override;

 private:
  // Projections of the same input are stacked into one matrix.
  struct Block {
    at::Tensor attention_norm, query_key_value, attention_output;
    at::Tensor mlp_norm, gate_up, down;
  };
  struct Rotation {
    at::Tensor cos, signed_sin;  // [tokens, head size]
  };

  at::Tensor embed(std::span<const Token> tokens) const;
  Rotation rotation(std::int64_t first_position, std::int64_t count) const;
  at::Tensor normalise(const at::Tensor& hidden, const at::Tensor& weight) const;
  at::Tensor self_attention(const at::Tensor& hidden, const Rotation& turn, int layer, KvCache& cache,
                            const Pass& pass) const;
  at::Tensor mlp(const at::Tensor& hidden, const Block& block) const;

  LlamaConfig config_;
  ModelInfo info_;
  std::function<Tensors()> fetch_weights_;

  at::Tensor embedding_;
  std::vector<Block> blocks_;
  at::Tensor final_norm_;
  at::Tensor head_;
  at::Tensor frequencies_;
};

}  // namespace ladon::lm
