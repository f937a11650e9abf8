#pragma once

// What the baselines share. Each is a Rule, which scores one layer's slots, and every head keeps its best.

#include <memory>
#include <vector>

#include <ladon/fields.h>
#include <ladon/memory/policy.h>

#include "plugins/memory/policy/budget.h"
#include "plugins/memory/policy/rotary.h"

namespace ladon::memory {

struct RuleOptions {
  Budget budget;
  std::vector<int> skip_layers;
  int spared_layers = 0;
  std::int64_t sinks = 0;
  bool rerotate = false;
  bool await_question = false;
};

void describe(Fields& field, RuleOptions& options);

/// What a baseline knows of its model.
struct RuleModel {
  /// Throws Error if the options name a layer that the model lacks.
  void fit(const lm::ModelInfo& model, const RuleOptions& options);

  int layers = 1;
  Rotary rotary;
};

/// One layer of a baseline, which must outlive it. No rule changes its tensors in place, so a copy may share them.
class Rule : public LayerPolicy {
 public:
  using Options = RuleOptions;
  static constexpr bool reads_attention = false;
  static constexpr bool reads_queries = false;

  Rule(const RuleOptions& options, const RuleModel& model, int layer)
      : model_(model), layer_(layer), shared_(options) {}

  at::Tensor select(const lm::LayerCache& cache) final;
  void revise(lm::LayerCache& cache) final { rerotation_.apply(model_.rotary, cache); }

 protected:
  /// Makes the newest `count` of `scores` [heads, slots] the best.
  static at::Tensor protect_newest(const at::Tensor& scores, std::int64_t count);

  const RuleModel& model_;
  int layer_;

 private:
  /// The slots that this layer may keep once `tokens` are read.
  virtual std::int64_t layer_budget(std::int64_t tokens) const;
  /// Scores the slots, as [heads, slots]. It is called only when the cache exceeds the layer's `budget`.
  virtual at::Tensor score(const lm::LayerCache& cache, std::int64_t budget) = 0;
  virtual void keep(const at::Tensor& /*slots*/) {}

  const RuleOptions& shared_;
  Rerotation rerotation_;
};

/// The policy that applies the rule `Layer` in every layer.
template <class Layer>
class Baseline final : public Policy {
 public:
  using Options = typename Layer::Options;

  explicit Baseline(Options options) : options_(std::move(options)) {}

  void fit(const lm::ModelInfo& model) override { model_.fit(model, options_); }
  bool reads_attention() const override { return Layer::reads_attention; }
  bool reads_queries() const override { return Layer::reads_queries; }
  bool awaits_question() const override { return options_.await_question; }
  Budget* budget() override { return &options_.budget; }

  std::unique_ptr<LayerPolicy> start(int layer, const at::Tensor&) override {
    return std::make_unique<Forkable>(options_, model_, layer);
  }

 private:
  struct Forkable final : Layer {
    using Layer::Layer;
    std::unique_ptr<LayerPolicy> fork(const at::Tensor&) const override { return std::make_unique<Forkable>(*this); }
  };

  Options options_;
  RuleModel model_;
};

}  // namespace ladon::memory
