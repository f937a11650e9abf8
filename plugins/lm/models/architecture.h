#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ladon/lm/language_model.h>
#include <ladon/torch/safetensors.h>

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
  /// A new weight is drawn from the normal distribution with this mean and deviation.
  double mean = 0;
  double deviation = 0;

  std::vector<std::int64_t> shape() const;
};

/// A weight that is stored whole, under its own name.
WeightSpec plain_weight(const std::string& name, std::vector<std::int64_t> shape, double mean, double deviation);

/// The weights of a decoder-only transformer. With tied embeddings, `output` repeats a weight of `embedding`.
struct Layout {
  struct Block {
    std::vector<WeightSpec> attention;
    std::vector<WeightSpec> mlp;
  };

  std::vector<WeightSpec> embedding;
  std::vector<Block> blocks;
  std::vector<WeightSpec> output;

  /// All the weights, a tied one only once.
  std::vector<WeightSpec> all() const;
};

/// Takes the layout's weights out of transformers' tensors. Throws Error if one is absent or has another shape.
Tensors from_stored(const Layout& layout, Tensors stored);
Tensors to_stored(const Layout& layout, const Tensors& weights);

/// What an architecture computes from the tokens' positions, once for all layers, such as RoPE's cosines and sines.
using Positions = std::vector<at::Tensor>;

/// One layer's causal attention, within that layer's window. It takes [..., heads, tokens, head size] and gives
/// [..., tokens, query heads * head size].
using Attend =
    std::function<at::Tensor(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values, double drop)>;

/// The arithmetic of one kind of transformer. It holds no weights and no cache, so generation and training both run
/// on it. Hidden states are [tokens, size] or [sequences, tokens, size], and weights come in the order of the layout.
class Architecture {
 public:
  using Weights = std::span<const at::Tensor>;

  virtual ~Architecture() = default;

  virtual ModelInfo info() const = 0;
  virtual Layout layout() const = 0;
  /// The most tokens in a sequence, if there is a limit.
  virtual std::optional<std::int64_t> most_tokens() const { return std::nullopt; }
  /// How many positions a token attends to in this layer, its own included, if the layer has a sliding window.
  virtual std::optional<std::int64_t> window(int /*layer*/) const { return std::nullopt; }

  /// `numbers` [tokens] are the tokens' places in their texts, and `dtype` is that of the hidden states.
  virtual Positions positions(const at::Tensor& numbers, at::ScalarType dtype) const = 0;
  virtual at::Tensor embed(const at::Tensor& tokens, const Positions& positions, Weights weights,
                           bool training) const = 0;
  // `attention` and `mlp` return what is added to the hidden states.
  virtual at::Tensor attention(const at::Tensor& hidden, const Positions& positions, const Attend& attend,
                               Weights weights, bool training) const = 0;
  virtual at::Tensor mlp(const at::Tensor& hidden, Weights weights, bool training) const = 0;
  virtual at::Tensor logits(const at::Tensor& hidden, Weights weights) const = 0;
};

}  // namespace ladon::lm
