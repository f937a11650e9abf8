#pragma once

#include <functional>
#include <vector>

#include "plugins/lm/models/architecture.h"

namespace ladon::lm {

/// An architecture with its weights, which reads tokens into a KV cache.
class CachedModel final : public LanguageModel {
 public:
  /// `fetch_weights` gives the weights of the architecture's layout. `load` calls it.
  CachedModel(std::shared_ptr<const Architecture> architecture, ModelInfo info, std::function<Tensors()> fetch_weights)
      : architecture_(std::move(architecture)), info_(std::move(info)), fetch_weights_(std::move(fetch_weights)) {}

  const ModelInfo& info() const override { return info_; }
  void load(at::Device device, at::ScalarType dtype) override;
  at::Tensor forward(std::span<const Token> tokens, KvCache& cache, const Pass& pass) const override;
  std::vector<at::Tensor> forward_together(std::span<const Reading> readings) const override;

 private:
  struct Block {
    std::vector<at::Tensor> attention;
    std::vector<at::Tensor> mlp;
  };

  void check(std::span<const Token> tokens, const KvCache& cache) const;
  Positions positions_of(std::span<const Reading> readings) const;
  /// Returns the last hidden state of each reading that wants logits.
  at::Tensor pass_through_blocks(std::span<const Reading> readings) const;

  std::shared_ptr<const Architecture> architecture_;
  ModelInfo info_;
  std::function<Tensors()> fetch_weights_;

  std::vector<at::Tensor> embedding_;
  std::vector<Block> blocks_;
  std::vector<at::Tensor> output_;
};

}  // namespace ladon::lm
