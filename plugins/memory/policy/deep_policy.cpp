#include <algorithm>
#include <cmath>

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <ladon/log.h>
#include <ladon/memory/deep_policy.h>
#include <ladon/memory/policy.h>

#include "plugins/memory/policy/normalizer.h"
#include "plugins/memory/policy/parameter_copies.h"
#include "plugins/memory/policy/selection.h"
#include "plugins/memory/policy/slots.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {

at::Tensor Policy::initial_parameters() const { return at::empty({0}, at::kFloat); }

namespace {

at::Tensor as_floats(const std::vector<double>& values) { return at::tensor(values).to(at::kFloat); }

// The policy's parameters are the scoring network's, then the selection's, then the logarithms of the layers' budgets.
class DeepPolicy final : public Policy, public Transferable {
 public:
  struct Options {
    std::shared_ptr<TokenEmbedding> embedding;
    std::shared_ptr<ScoringNetwork> scoring;
    std::shared_ptr<Selection> selection;
    Sharing sharing;
    int scoring_depths = 1;
    int budget_depths = 1;
    std::vector<double> initial_scoring;
    std::vector<double> initial_shares;
    bool interpolate_shares = true;
  };

  explicit DeepPolicy(Options options)
      : parts_(std::move(options)),
        budgeted_(dynamic_cast<BudgetedSelection*>(parts_.selection.get())),
        selection_(parts_.selection->initial_parameters(), parts_.selection->sharing(), parts_.sharing) {
    at::Tensor first;
    try {
      first = parts_.scoring->initial_parameters(parts_.embedding->size());
    } catch (const Error& error) {
      throw ArgumentError("scoring_network", error.diagnostic().message);
    }
    if (std::ssize(parts_.initial_scoring) > first.numel()) {
      throw ArgumentError("initial_scoring", fmt::format("has {} values, but the scorer has only {} parameters",
                                                         parts_.initial_scoring.size(), first.numel()));
    }
    first = at::cat({as_floats(parts_.initial_scoring), first.slice(0, std::ssize(parts_.initial_scoring))});
    scoring_ = {first, parts_.scoring->sharing(), parts_.sharing, parts_.scoring_depths};
    if (!parts_.initial_shares.empty() && std::ssize(parts_.initial_shares) != budget_size()) {
      throw ArgumentError("initial_shares",
                          fmt::format("has {} values; expected one for each of 2 or more budget_depths, which is {}",
                                      parts_.initial_shares.size(), parts_.budget_depths));
    }
    if ((parts_.sharing.per_layer || parts_.sharing.per_head) && scoring_.is_shared() && selection_.is_shared()) {
      throw ArgumentError(parts_.sharing.per_layer ? "per_layer" : "per_head",
                          "has no effect, since every part that has parameters is shared",
                          {"set the scoring network's `shared` to false"});
    }
    const Sharing own = parts_.scoring->sharing();
    if (parts_.scoring_depths > 1 && (own.shared || own.per_layer || parts_.sharing.per_layer)) {
      throw ArgumentError("scoring_depths", "has no effect on a scorer that is shared or has parameters per layer");
    }
    if (budget_size() > 0 && (budgeted_ == nullptr || !budgeted_->budget().is_limited())) {
      throw ArgumentError("budget_depths", "needs a selection that has a cache_size or a compression_ratio");
    }
  }

  void fit(const lm::ModelInfo& model) override {
    layers_ = model.layers;
    parts_.embedding->fit(model);
    scoring_.fit(model);
    selection_.fit(model);
    if (budget_size() > 0 && has_equal_shares()) {
      log::warn(
          fmt::format("This policy's shares of the cache are for a model of {} layers. The {} layers of this one "
                      "get equal shares",
                      budget_size(), layers_));
    }
  }

  at::Tensor transfer(const at::Tensor& parameters, const lm::ModelInfo& other) const override {
    at::Tensor rest = parameters;
    const at::Tensor scoring = scoring_.transfer(rest, other);
    const at::Tensor selection = selection_.transfer(rest, other);
    return at::cat({scoring, selection, rest});
  }

  at::Tensor initial_parameters() const override {
    const at::Tensor shares =
        parts_.initial_shares.empty() ? at::zeros({budget_size()}, at::kFloat) : as_floats(parts_.initial_shares).log();
    return at::cat({scoring_.initial(), selection_.initial(), shares});
  }
  at::Tensor scoring_parameters(const at::Tensor& all) const override { return all.narrow(0, 0, scoring_.size()); }
  bool reads_attention() const override { return parts_.embedding->reads_attention(); }
  bool reads_queries() const override { return parts_.embedding->reads_queries(); }
  Budget* budget() override { return budgeted_ != nullptr ? &budgeted_->budget() : nullptr; }
  std::int64_t stride() const override { return parts_.embedding->stride(); }
  Normalizer* normalizer() override { return parts_.embedding->normalizer(); }

  std::unique_ptr<LayerPolicy> start(int layer, const at::Tensor& parameters) override {
    return std::make_unique<Layer>(*this, layer, parts_.embedding->start(), parameters);
  }

 private:
  class Layer final : public LayerPolicy {
   public:
    Layer(const DeepPolicy& owner, int layer, std::unique_ptr<TokenHistory> history, at::Tensor parameters)
        : owner_(owner), layer_(layer), history_(std::move(history)), parameters_(std::move(parameters)) {}

    std::unique_ptr<LayerPolicy> fork(const at::Tensor& parameters) const override {
      std::unique_ptr<TokenHistory> history = history_->fork();
      return history ? std::make_unique<Layer>(owner_, layer_, std::move(history), parameters) : nullptr;
    }

    void observe(const at::Tensor& attention) override { history_->observe(attention); }
    void observe_queries(const at::Tensor& queries) override { history_->observe_queries(queries); }

    at::Tensor select(const lm::LayerCache& cache) override {
      const at::Tensor scores = score(history_->features({cache.positions(), cache.keys(), cache.values()}));
      const at::Tensor own =
          owner_.selection_.of_layer(parameters_.narrow(0, owner_.scoring_.size(), owner_.selection_.size()), layer_);
      if (owner_.budgeted_ != nullptr) {
        const std::int64_t budget = owner_.layer_budget(layer_, tokens_read(cache.positions()), parameters_);
        selected_ = owner_.budgeted_->select_up_to(std::min(budget, cache.length()), scores, own);
      } else {
        selected_ = owner_.parts_.selection->select(scores, own);
      }
      if (selected_.kept.size(-1) != cache.length()) history_->keep(selected_.kept);
      return selected_.kept;
    }

    std::optional<double> passing() const override {
      return selected_.passing.sum().item<double>() / static_cast<double>(selected_.passing.numel());
    }

   private:
    at::Tensor score(const at::Tensor& features) const {
      const ScoringNetwork& network = *owner_.parts_.scoring;
      const at::Tensor own = owner_.scoring_.of_layer(owner_.scoring_parameters(parameters_), layer_);
      if (own.dim() == 1) return network.score(features, own);
      std::vector<at::Tensor> heads;
      for (std::int64_t head = 0; head < features.size(0); ++head) {
        heads.push_back(network.score(features.narrow(0, head, 1), own[head]));
      }
      return at::cat(heads);
    }

    const DeepPolicy& owner_;
    int layer_;
    std::unique_ptr<TokenHistory> history_;
    at::Tensor parameters_;
    Selection::Result selected_;
  };

  std::int64_t budget_size() const { return parts_.budget_depths > 1 ? parts_.budget_depths : 0; }

  bool has_equal_shares() const {
    return budget_size() == 0 || (!parts_.interpolate_shares && budget_size() != layers_);
  }

  // Whatever the parameters, the layers' budgets add up to the same total.
  std::int64_t layer_budget(int layer, std::int64_t tokens, const at::Tensor& parameters) const {
    const std::int64_t mean = budgeted_->budget().slots(tokens);
    if (has_equal_shares()) return mean;
    constexpr double widest = 10;  // Keeps the weights finite and above 0.
    const at::Tensor logarithms = parameters.slice(0, -budget_size()).cpu().clamp(-widest, widest);
    std::vector<double> weights;
    for (int each = 0; each < layers_; ++each) {
      weights.push_back(std::exp(at_depth(logarithms, each, layers_).item<double>()));
    }
    return divide_slots(mean * layers_, weights, tokens)[static_cast<std::size_t>(layer)];
  }

  Options parts_;
  BudgetedSelection* budgeted_;  // The selection, if it is of that kind.
  int layers_ = 1;
  ParameterCopies scoring_;
  ParameterCopies selection_;
};

void describe(Fields& field, DeepPolicy::Options& options) {
  field("token_embedding", options.embedding).help("From attention to features").required();
  field("scoring_network", options.scoring).help("From features to scores").required();
  field("selection_criteria", options.selection).help("From scores to the tokens that stay").required();
  field("per_layer", options.sharing.per_layer).help("Each layer has its own parameters, in parts that are not shared");
  field("per_head", options.sharing.per_head).help("The same for each KV head");
  field("scoring_depths", options.scoring_depths)
      .help("The scorer has parameters at so many even depths, between which each layer interpolates")
      .min(1)
      .max(1024);
  field("budget_depths", options.budget_depths)
      .help("The layers' shares of the total budget evolve, at so many even depths; 1: they are equal")
      .min(1)
      .max(1024);
  field("initial_scoring", options.initial_scoring)
      .help("Where evolution starts the scorer's first parameters; a linear scorer has one for each feature");
  field("initial_shares", options.initial_shares)
      .help("Where it starts the layers' shares, at each of budget_depths; only their proportions count")
      .above(0);
  field("interpolate_shares", options.interpolate_shares)
      .help("false: a model whose layers are not as many as budget_depths gets equal shares, with a warning");
  field.idle("pop_size", "the policy is handed one member's parameters at a time");
  field.idle("lazy_param_num", "the parameters are always counted once the model is known");
}

}  // namespace

void add_deep_policy(Registry& registry) {
  registry.add<Policy, DeepPolicy>("ladon.memory.DeepPolicy")
      .alias("memory_policy.DeepMP")
      .help("A neural attention memory model: embed, score, select");
}

}  // namespace ladon::memory
