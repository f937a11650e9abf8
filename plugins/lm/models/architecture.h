#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ladon/config.h>
#include <ladon/lm/language_model.h>
#include <ladon/torch/safetensors.h>

#include "plugins/lm/models/llama_config.h"

namespace ladon::lm {

/// A tensor that a model computes with, and how transformers stores it.
struct WeightSpec {
  struct Piece {
    std::string name;
    std::vector<std::int64_t> shape;
  };

  std::string name;
  /// Projections of the same input are stored apart, and stacked here into one matrix.
  std::vector<Piece> pieces;
  bool stored_transposed = false;  ///< The pieces' shapes are those after transposing.
  /// Of the normal distribution that a new weight is drawn from.
  double mean = 0;
  double deviation = 0;

  std::vector<std::int64_t> shape() const;
};

/// A weight that is stored whole, under its own name.
WeightSpec plain_weight(const std::string& name, std::vector<std::int64_t> shape, double mean, double deviation);

/// The weights of a decoder-only transformer. The output may name one of the embedding's.
struct Layout {
  struct Block {
    std::vector<WeightSpec> attention;
    std::vector<WeightSpec> mlp;
  };

  std::vector<WeightSpec> embedding;
  std::vector<Block> blocks;
  std::vector<WeightSpec> output;

  /// Each weight once.
  std::vector<WeightSpec> all() const;
};

/// Takes the layout's weights out of transformers' tensors. Throws Error if one is absent or has another shape.
Tensors from_stored(const Layout& layout, Tensors stored);
Tensors to_stored(const Layout& layout, const Tensors& weights);

/// What an architecture has worked out about the positions of a run of tokens, once for all layers.
using Positions = std::vector<at::Tensor>;

/// Causal attention. It takes [..., heads, tokens, head size] and gives [..., tokens, query heads * head size].
using Attend =
    std::function<at::Tensor(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, double drop)>;

/// The arithmetic of one kind of transformer. It holds no weights and no cache, so generation and training both run
/// on it. Hidden states are [tokens, size] or [sequences, tokens, size], and weights come in the order of the layout.
class Architecture {
 public:
  using Weights = std::span<const at::Tensor>;

  virtual ~Architecture() = default;

  /// Reads a config.json of transformers. `scaling`, if given, replaces the model's own. Whatever would make the model
  /// compute something else than transformers does is refused.
  static std::shared_ptr<const Architecture> read(const Config& json, const std::optional<RopeScaling>& scaling);

  virtual ModelInfo info() const = 0;
  virtual Layout layout() const = 0;
  /// The most tokens in a sequence, if there is a limit.
  virtual std::optional<std::int64_t> most_tokens() const = 0;

  /// `numbers` [tokens] are the tokens' places in their texts, and `dtype` is that of the hidden states.
  virtual Positions positions(const at::Tensor& numbers, at::ScalarType dtype) const = 0;
  virtual at::Tensor embed(const at::Tensor& tokens, const Positions& positions, Weights weights,
                           bool training) const = 0;
  // These two give what is added to the hidden states.
  virtual at::Tensor attention(const at::Tensor& hidden, const Positions& positions, const Attend& attend,
                               Weights weights, bool training) const = 0;
  virtual at::Tensor mlp(const at::Tensor& hidden, Weights weights, bool training) const = 0;
  virtual at::Tensor logits(const at::Tensor& hidden, Weights weights) const = 0;
};

std::shared_ptr<const Architecture> read_llama(const Config& json, const std::optional<RopeScaling>& scaling);
std::shared_ptr<const Architecture> read_gpt2(const Config& json);

}  // namespace ladon::lm
