#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <ladon/lm/kv_cache.h>
#include <ladon/lm/tokenizer.h>

namespace ladon::lm {

struct ModelInfo {
  int layers = 0;
  int kv_heads = 0;
  std::int64_t vocabulary = 0;
  std::optional<Token> bos;
  Tokens eos;  ///< Any of these ends a text.
  /// With rotary embeddings, the angle per position by which components i and i + head size / 2 of a query or a key
  /// are turned together. Empty for a model without them.
  std::vector<float> rotary_frequencies = {};
};

/// What a forward pass is to produce.
struct Pass {
  /// False spares the work that only the logits need.
  bool logits = true;
  /// Receives each layer's attention, averaged over the query heads of each KV head: float32 [KV heads, new tokens,
  /// slots], the new tokens' slots last. A long pass may come in consecutive pieces, each with the slots up to its own.
  /// Without a receiver the attention is fused and never stored.
  std::function<void(int layer, const at::Tensor& attention)> on_attention;
  /// False rounds the attention to the model's dtype before it is averaged.
  bool full_precision_attention = true;
  /// Receives each layer's queries with their positions applied, [query heads, new tokens, head size], in the same
  /// pieces. Consecutive query heads share a KV head.
  std::function<void(int layer, const at::Tensor& queries)> on_queries = nullptr;
};

/// One sequence's part in a pass over several.
struct Reading {
  std::span<const Token> tokens;
  KvCache* cache = nullptr;
  Pass pass;
};

/// A causal language model. Constructing one is cheap, so that a job can check all of its settings before `load`
/// fetches gigabytes.
class LanguageModel {
 public:
  virtual ~LanguageModel() = default;

  virtual const ModelInfo& info() const = 0;
  /// Fetches the weights and puts them on `device`. It must precede `forward`.
  virtual void load(at::Device device, at::ScalarType dtype) = 0;
  /// Reads at least one more token into `cache`. Returns the float32 logits [vocabulary] that follow the last of them,
  /// or an undefined tensor if `pass` wants none.
  virtual at::Tensor forward(std::span<const Token> tokens, KvCache& cache, const Pass& pass) const = 0;
  /// `forward` for each, with caches that all differ. A model may pass their tokens through its weights together.
  virtual std::vector<at::Tensor> forward_together(std::span<const Reading> readings) const {
    std::vector<at::Tensor> logits;
    for (const auto& [tokens, cache, pass] : readings) logits.push_back(forward(tokens, *cache, pass));
    return logits;
  }
};

}  // namespace ladon::lm
