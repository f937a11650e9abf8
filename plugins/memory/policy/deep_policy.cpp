#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

#include <ladon/memory/deep_policy.h>
#include <ladon/memory/policy.h>

#include "plugins/memory/policy/normalizer.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {

at::Tensor Policy::initial_parameters() const { return at::empty({0}, at::kFloat); }

namespace {

// One part's parameters, with a copy for each layer or head that has its own. They are stored as [layers, heads, n].
class ParameterCopies {
 public:
  ParameterCopies() = default;
  ParameterCopies(at::Tensor initial, Sharing own, Sharing policy) : initial_(std::move(initial)) {
    if (own.shared || initial_.numel() == 0) return;
    per_layer_ = own.per_layer || policy.per_layer;
    per_head_ = own.per_head || policy.per_head;
  }

  void fit(const lm::ModelInfo& model) {
    layers_ = per_layer_ ? model.layers : 1;
    heads_ = per_head_ ? model.kv_heads : 1;
  }

  bool is_shared() const { return !per_layer_ && !per_head_; }
  std::int64_t size() const { return layers_ * heads_ * initial_.numel(); }
  at::Tensor initial() const { return initial_.repeat({layers_ * heads_}); }

  // [heads, n] if each head has its own, and else [n].
  at::Tensor of_layer(const at::Tensor& all, int layer) const {
    const at::Tensor own = all.view({layers_, heads_, initial_.numel()})[per_layer_ ? layer : 0];
    return per_head_ ? own : own[0];
  }

 private:
  at::Tensor initial_;
  bool per_layer_ = false;
  bool per_head_ = false;
  std::int64_t layers_ = 1;
  std::int64_t heads_ = 1;
};

// The policy's parameters are the scoring network's, then the selection's.
class DeepPolicy final : public Policy {
 public:
  struct Options {
    std::shared_ptr<TokenEmbedding> embedding;
    std::shared_ptr<ScoringNetwork> scoring;
    std::shared_ptr<Selection> selection;
    Sharing sharing;
  };

  explicit DeepPolicy(Options options)
      : parts_(std::move(options)),
        selection_(parts_.selection->initial_parameters(), parts_.selection->sharing(), parts_.sharing) {
    try {
      scoring_ = {parts_.scoring->initial_parameters(parts_.embedding->size()), parts_.scoring->sharing(),
                  parts_.sharing};
    } catch (const Error& error) {
      throw ArgumentError("scoring_network", error.diagnostic().message);
    }
    if ((parts_.sharing.per_layer || parts_.sharing.per_head) && scoring_.is_shared() && selection_.is_shared()) {
      throw ArgumentError(parts_.sharing.per_layer ? "per_layer" : "per_head",
                          "has no effect, since every part that has parameters is shared",
                          {"set the scoring network's `shared` to false"});
    }
  }

  void fit(const lm::ModelInfo& model) override {
    scoring_.fit(model);
    selection_.fit(model);
  }

  at::Tensor initial_parameters() const override { return at::cat({scoring_.initial(), selection_.initial()}); }
  at::Tensor scoring_parameters(const at::Tensor& all) const override { return all.narrow(0, 0, scoring_.size()); }
  bool reads_attention() const override { return parts_.embedding->reads_attention(); }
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

    at::Tensor select(const lm::LayerCache& cache) override {
      const at::Tensor scores = score(history_->features({cache.positions(), cache.keys(), cache.values()}));
      selected_ = owner_.parts_.selection->select(
          scores, owner_.selection_.of_layer(parameters_.slice(0, owner_.scoring_.size()), layer_));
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

  Options parts_;
  ParameterCopies scoring_;
  ParameterCopies selection_;
};

void describe(Fields& field, DeepPolicy::Options& options) {
  field("token_embedding", options.embedding).help("From attention to features").required();
  field("scoring_network", options.scoring).help("From features to scores").required();
  field("selection_criteria", options.selection).help("From scores to the tokens that stay").required();
  field("per_layer", options.sharing.per_layer).help("Each layer has its own parameters, in parts that are not shared");
  field("per_head", options.sharing.per_head).help("The same for each KV head");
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
