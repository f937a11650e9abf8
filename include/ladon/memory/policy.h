#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <ATen/core/Tensor.h>

#include <ladon/lm/language_model.h>

namespace ladon::memory {

/// The running statistics of ladon's own features. A policy that is made of those passes the pointer on.
class Normalizer;
/// How many slots one of ladon's own policies may keep. A policy that wraps one of those passes the pointer on.
class Budget;

/// A policy at work on one layer of one sequence.
class LayerPolicy {
 public:
  virtual ~LayerPolicy() = default;

  /// Called before each pass, with its tokens.
  virtual void read(std::span<const lm::Token> /*tokens*/) {}
  /// If the policy reads attention, it gets that of each run of tokens in turn, until no update can follow: float32
  /// [heads, those tokens, slots].
  virtual void observe(const at::Tensor& /*attention*/) {}
  /// Called at each update. Returns the slots that stay, [heads, kept], ascending within each head.
  virtual at::Tensor select(const lm::LayerCache& cache) = 0;
  /// How many slots the last `select` kept on merit and not to match other heads, as the heads' mean. Empty for all.
  virtual std::optional<double> passing() const { return std::nullopt; }
  /// A copy that goes on by itself, so that what several sequences begin with is read once. `parameters` differ from
  /// this one's only before the first `select`. Without a copy, every sequence is read from its start.
  virtual std::unique_ptr<LayerPolicy> fork(const at::Tensor& /*parameters*/) const { return nullptr; }
  /// If the policy reads queries, it gets those of each run of tokens in turn, as `observe` gets their attention:
  /// [query heads, those tokens, head size], with their positions applied.
  virtual void observe_queries(const at::Tensor& /*queries*/) {}
  /// Called once the slots that `select` left out are gone. It may replace the keys of those that stayed.
  virtual void revise(lm::LayerCache& /*cache*/) {}
};

/// Decides which tokens stay in the KV cache. It is handed its parameters anew for each sequence, so one object serves
/// a whole population.
class Policy {
 public:
  virtual ~Policy() = default;

  /// The policy must outlive the result. `parameters` are float32, on the model's device.
  virtual std::unique_ptr<LayerPolicy> start(int layer, const at::Tensor& parameters) = 0;

  /// Tells the policy its model's shape, before any other call. Throws Error if it cannot serve that model.
  virtual void fit(const lm::ModelInfo& /*model*/) {}
  /// Where evolution begins: float32 [n]. A policy that learns nothing has none.
  virtual at::Tensor initial_parameters() const;
  /// The part of `parameters` that scores tokens, which a penalty may keep small.
  virtual at::Tensor scoring_parameters(const at::Tensor& parameters) const { return parameters; }
  /// A policy that does not lets the model use fused attention.
  virtual bool reads_attention() const { return false; }
  /// The number of tokens between updates must be a multiple of this.
  virtual std::int64_t stride() const { return 1; }
  /// The statistics that the trainer collects and saves for this policy, if it has any.
  virtual Normalizer* normalizer() { return nullptr; }
  /// Whether its layers need `observe_queries`.
  virtual bool reads_queries() const { return false; }
  /// Whether the policy runs only once, after the question, whatever the model's schedule.
  virtual bool awaits_question() const { return false; }
  /// The budget that matched baselines follow and that training may vary, if the policy has one.
  virtual Budget* budget() { return nullptr; }
};

}  // namespace ladon::memory
