#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

#include <ladon/memory/deep_policy.h>
#include <ladon/memory/policy.h>

#include "plugins/memory/targets.h"

namespace ladon::memory {

at::Tensor Policy::initial_parameters() const { return at::empty({0}, at::kFloat); }

namespace {

// The copies of one part's parameters, which lie in the policy's as [layers, heads, n].
class Copies {
 public:
  Copies() = default;
  Copies(at::Tensor initial, Sharing own, Sharing policy) : initial_(std::move(initial)) {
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

// Its parameters are the scoring network's, then the selection's.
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
  bool reads_attention() const override { return true; }
  std::int64_t stride() const override { return parts_.embedding->stride(); }
  Normalizer* normalizer() override { return parts_.embedding->normalizer(); }

  std::unique_ptr<LayerPolicy> start(int layer, const at::Tensor& parameters) override {
    return std::make_unique<Layer>(parts_, scoring_.of_layer(scoring_parameters(parameters), layer),
                                   selection_.of_layer(parameters.slice(0, scoring_.size()), layer));
  }

 private:
  class Layer final : public LayerPolicy {
   public:
    Layer(const Options& parts, at::Tensor scoring_parameters, at::Tensor selection_parameters)
        : parts_(parts),
          history_(parts.embedding->start()),
          scoring_parameters_(std::move(scoring_parameters)),
          selection_parameters_(std::move(selection_parameters)) {}

    void observe(const at::Tensor& attention) override { history_->observe(attention); }

    at::Tensor select(const lm::LayerCache& cache) override {
      selected_ = parts_.selection->select(score(history_->features(cache.positions())), selection_parameters_);
      history_->keep(selected_.kept);
      return selected_.kept;
    }

    std::optional<double> passing() const override {
      return selected_.passing.sum().item<double>() / static_cast<double>(selected_.passing.numel());
    }

   private:
    at::Tensor score(const at::Tensor& features) const {
      if (scoring_parameters_.dim() == 1) return parts_.scoring->score(features, scoring_parameters_);
      std::vector<at::Tensor> heads;
      for (std::int64_t head = 0; head < features.size(0); ++head) {
        heads.push_back(parts_.scoring->score(features.narrow(0, head, 1), scoring_parameters_[head]));
      }
      return at::cat(heads);
    }

    const Options& parts_;
    std::unique_ptr<TokenHistory> history_;
    at::Tensor scoring_parameters_;
    at::Tensor selection_parameters_;
    Selection::Result selected_;
  };

  Options parts_;
  Copies scoring_;
  Copies selection_;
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
