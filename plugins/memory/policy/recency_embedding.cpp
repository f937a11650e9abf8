#include <cmath>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include <ladon/memory/deep_policy.h>

#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

struct Sinusoids {
  std::int64_t size = 8;
  double max_freq = 50000;
};

void describe(Fields& field, Sinusoids& waves) {
  field("embed_dim", waves.size).help("Features: a sine and a cosine per wave").min(2);
  field("max_freq", waves.max_freq).help("The waves' frequencies fall from 1 towards one over this").min(1);
  field.idle("max_position_id", "ages have no limit");
  field.check([&waves] {
    if (waves.size % 2 != 0) throw ArgumentError("embed_dim", "must be even");
  });
}

// Puts the sinusoids of a slot's age before another embedding's features.
class WithRecency final : public TokenEmbedding {
 public:
  struct Options {
    std::shared_ptr<TokenEmbedding> inner;
    Sinusoids waves;
    std::int64_t newest_age = 1;
  };

  explicit WithRecency(Options options) : options_(std::move(options)) {
    std::vector<double> frequencies(static_cast<std::size_t>(options_.waves.size / 2));
    for (std::size_t i = 0; i < frequencies.size(); ++i) {
      frequencies[i] =
          std::pow(options_.waves.max_freq, -static_cast<double>(i) / static_cast<double>(frequencies.size()));
    }
    frequencies_ = at::tensor(frequencies);
  }

  std::int64_t size() const override { return options_.waves.size + options_.inner->size(); }
  bool reads_attention() const override { return options_.inner->reads_attention(); }
  bool reads_queries() const override { return options_.inner->reads_queries(); }
  void fit(const lm::ModelInfo& model) override { options_.inner->fit(model); }
  std::int64_t stride() const override { return options_.inner->stride(); }
  Normalizer* normalizer() override { return options_.inner->normalizer(); }
  std::unique_ptr<TokenHistory> start() override { return std::make_unique<History>(*this, options_.inner->start()); }

 private:
  class History final : public TokenHistory {
   public:
    History(const WithRecency& owner, std::unique_ptr<TokenHistory> inner) : owner_(owner), inner_(std::move(inner)) {}

    std::unique_ptr<TokenHistory> fork() const override {
      std::unique_ptr<TokenHistory> inner = inner_->fork();
      return inner ? std::make_unique<History>(owner_, std::move(inner)) : nullptr;
    }

    void observe(const at::Tensor& attention) override { inner_->observe(attention); }
    void observe_queries(const at::Tensor& queries) override { inner_->observe_queries(queries); }
    void keep(const at::Tensor& slots) override { inner_->keep(slots); }

    at::Tensor features(const Slots& slots) override {
      const at::Tensor ages = slots.positions.narrow(1, -1, 1).sub(slots.positions).add_(owner_.options_.newest_age);
      const at::Tensor angles = ages.unsqueeze(2).mul(owner_.frequencies_.to(ages.device()));
      return at::cat({angles.sin().to(at::kFloat), angles.cos().to(at::kFloat), inner_->features(slots)}, 2);
    }

   private:
    const WithRecency& owner_;
    std::unique_ptr<TokenHistory> inner_;
  };

  Options options_;
  at::Tensor frequencies_;
};

void describe(Fields& field, WithRecency::Options& options) {
  field("token_embedding", options.inner).help("The features that follow the age's").required();
  field("recency_embedding", options.waves).help("The age's features");
  field("start_recency_from", options.newest_age).help("The age of the newest slot").min(0);
  const char* why = "the two sets of features are only joined";
  field.only("joining_strategy", {"append"}, why);
  field.only("processing_layers", {0}, why);
  field.only("wrapper_output_dim", {nullptr}, why);
  field.only("output_params", {nullptr}, why);
}

}  // namespace

void add_recency_embedding(Registry& registry) {
  registry.add<TokenEmbedding, WithRecency>("ladon.memory.WithRecency")
      .alias("memory_policy.RecencyEmbeddingWrapper")
      .help("Adds a token's age to another embedding");
  registry.add<Sinusoids>("ladon.memory.Sinusoids")
      .alias("memory_policy.PositionalEmbedding")
      .help("The sines and cosines of an age");
}

}  // namespace ladon::memory
