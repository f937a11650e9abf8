#pragma once

// The three parts of the target ladon.memory.DeepPolicy, each of which a plugin can replace:
//
//     attention -> TokenEmbedding -> features -> ScoringNetwork -> scores -> Selection -> the slots that stay

#include <memory>

#include <ladon/memory/policy.h>

namespace ladon::memory {

/// Which layers and heads have a copy of their own of a part's parameters.
struct Sharing {
  bool per_layer = false;
  bool per_head = false;
  bool shared = false;  ///< One copy serves all, whatever the other two and the policy say.
};

/// What one layer's cache holds, as in lm::LayerCache.
struct Slots {
  at::Tensor positions;
  at::Tensor keys;
  at::Tensor values;
};

/// What an embedding remembers about the slots of one layer of one sequence.
class TokenHistory {
 public:
  virtual ~TokenHistory() = default;

  /// As LayerPolicy::observe.
  virtual void observe(const at::Tensor& attention) = 0;
  /// Float32 [heads, slots, features]. Called once per update.
  virtual at::Tensor features(const Slots& slots) = 0;
  /// Forgets all but `slots` [heads, kept]. It is not called when all stay.
  virtual void keep(const at::Tensor& slots) = 0;
  /// As LayerPolicy::fork.
  virtual std::unique_ptr<TokenHistory> fork() const { return nullptr; }
  /// As LayerPolicy::observe_queries.
  virtual void observe_queries(const at::Tensor& /*queries*/) {}
};

class TokenEmbedding {
 public:
  virtual ~TokenEmbedding() = default;

  /// Features per slot.
  virtual std::int64_t size() const = 0;
  /// The embedding must outlive the result.
  virtual std::unique_ptr<TokenHistory> start() = 0;

  // As in Policy.
  virtual bool reads_attention() const { return true; }
  virtual std::int64_t stride() const { return 1; }
  virtual Normalizer* normalizer() { return nullptr; }
  virtual bool reads_queries() const { return false; }
  virtual void fit(const lm::ModelInfo& /*model*/) {}
};

class ScoringNetwork {
 public:
  virtual ~ScoringNetwork() = default;

  /// Float32 [n], for slots of that many features. Throws Error if the network cannot take them.
  virtual at::Tensor initial_parameters(std::int64_t features) const = 0;
  /// From [heads, slots, features], oldest slot first, to [heads, slots].
  virtual at::Tensor score(const at::Tensor& features, const at::Tensor& parameters) const = 0;
  /// With parameters per head, `score` is called for one head at a time.
  virtual Sharing sharing() const { return {}; }
};

class Selection {
 public:
  struct Result {
    at::Tensor kept;     ///< [heads, kept], ascending within each head.
    at::Tensor passing;  ///< [heads]: how many of those a head keeps on merit, and not to match the other heads.
  };

  virtual ~Selection() = default;

  virtual at::Tensor initial_parameters() const;
  /// `scores` is [heads, slots].
  virtual Result select(const at::Tensor& scores, const at::Tensor& parameters) const = 0;
  /// With parameters per head, `select` gets them as [heads, n].
  virtual Sharing sharing() const { return {.shared = true}; }
};

}  // namespace ladon::memory
