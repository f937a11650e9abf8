#include <algorithm>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

#include <ladon/memory/deep_policy.h>
#include <ladon/memory/policy.h>

#include "plugins/memory/policy/shared_options.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {

at::Tensor Policy::initial_parameters() const { return at::empty({0}, at::kFloat); }

namespace {

// Its parameters are the scoring network's, then the selection's.
class DeepPolicy final : public Policy {
 public:
  struct Options {
    std::shared_ptr<TokenEmbedding> embedding;
    std::shared_ptr<ScoringNetwork> scoring;
    std::shared_ptr<Selection> selection;
  };

  explicit DeepPolicy(Options options) : parts_(std::move(options)) {
    try {
      initial_scoring_ = parts_.scoring->initial_parameters(parts_.embedding->size());
    } catch (const Error& error) {
      throw ArgumentError("scoring_network", error.diagnostic().message);
    }
  }

  at::Tensor initial_parameters() const override {
    return at::cat({initial_scoring_, parts_.selection->initial_parameters()});
  }
  bool reads_attention() const override { return true; }
  std::int64_t stride() const override { return parts_.embedding->stride(); }
  Normalizer* normalizer() override { return parts_.embedding->normalizer(); }

  std::unique_ptr<LayerPolicy> start(int, const at::Tensor& parameters) override {
    return std::make_unique<Layer>(parts_, parameters, initial_scoring_.numel());
  }

 private:
  class Layer final : public LayerPolicy {
   public:
    Layer(const Options& parts, const at::Tensor& parameters, std::int64_t scoring_count)
        : parts_(parts),
          history_(parts.embedding->start()),
          scoring_parameters_(parameters.narrow(0, 0, scoring_count)),
          selection_parameters_(parameters.slice(0, scoring_count)) {}

    void observe(const at::Tensor& attention) override { history_->observe(attention); }

    at::Tensor select(const lm::LayerCache& cache) override {
      const at::Tensor scores = parts_.scoring->score(history_->features(cache.positions()), scoring_parameters_);
      at::Tensor kept = parts_.selection->select(scores, selection_parameters_).kept;
      history_->keep(kept);
      return kept;
    }

   private:
    const Options& parts_;
    std::unique_ptr<TokenHistory> history_;
    at::Tensor scoring_parameters_;
    at::Tensor selection_parameters_;
  };

  Options parts_;
  at::Tensor initial_scoring_;
};

void describe(Fields& field, DeepPolicy::Options& options) {
  field("token_embedding", options.embedding).help("From attention to features").required();
  field("scoring_network", options.scoring).help("From features to scores").required();
  field("selection_criteria", options.selection).help("From scores to the tokens that stay").required();
  describe_parameter_sharing(field);
  field.idle("pop_size", "the policy is handed one member's parameters at a time");
  field.idle("lazy_param_num", "the number of parameters does not depend on the model");
}

class Recency final : public Policy {
 public:
  struct Options {
    std::optional<std::int64_t> cache_size;
  };

  explicit Recency(Options options) : options_(options) {}

  std::unique_ptr<LayerPolicy> start(int, const at::Tensor&) override { return std::make_unique<Layer>(options_); }

 private:
  class Layer final : public LayerPolicy {
   public:
    explicit Layer(Options options) : cache_size_(options.cache_size) {}

    at::Tensor select(const lm::LayerCache& cache) override {
      const at::Tensor positions = cache.positions();
      const std::int64_t kept = std::min(cache.length(), cache_size_.value_or(cache.length()));
      return at::arange(cache.length() - kept, cache.length(), positions.options()).expand({positions.size(0), kept});
    }

   private:
    std::optional<std::int64_t> cache_size_;
  };

  Options options_;
};

void describe(Fields& field, Recency::Options& options) {
  field("cache_size", options.cache_size).help("How many of the newest slots stay; null: the full cache").min(1);
}

}  // namespace

void add_policies(Registry& registry) {
  registry.add<Policy, DeepPolicy>("ladon.memory.DeepPolicy")
      .alias("memory_policy.DeepMP")
      .help("A neural attention memory model: embed, score, select");
  registry.add<Policy, Recency>("ladon.memory.Recency")
      .alias("memory_policy.Recency")
      .help("Keeps the newest tokens, or all");
}

}  // namespace ladon::memory
