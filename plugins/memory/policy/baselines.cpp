// The baselines that judge a token by its position or its key.

#include "plugins/memory/policy/baselines.h"

#include <algorithm>
#include <random>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include <ladon/torch/random.h>

#include "plugins/memory/policy/rule.h"
#include "plugins/memory/policy/slots.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

class Recency : public Rule {
 public:
  using Rule::Rule;

 private:
  at::Tensor score(const lm::LayerCache& cache, std::int64_t) override { return cache.positions(); }
};

// Xiao et al., arXiv 2309.17453.
class StreamingLlm : public Recency {
 public:
  struct Options : RuleOptions {
    Options() { sinks = 4; }
  };
  using Recency::Recency;
};

void describe(Fields& field, StreamingLlm::Options& options) { describe(field, static_cast<RuleOptions&>(options)); }

// A token draws its score once, so the cache is an even sample of the text. New draws at each update would favour the
// tokens that have been through the fewest draws.
class Random : public Rule {
 public:
  struct Options : RuleOptions {
    std::uint64_t seed = 0;
  };

  Random(const Options& options, const RuleModel& model, int layer)
      : Rule(options, model, layer),
        seed_(derive_seed(options.seed, "random policy", static_cast<std::uint64_t>(layer))) {}

  // The text goes into the seed, so that different prompts lose different positions.
  void read(std::span<const lm::Token> tokens) override {
    for (const lm::Token token : tokens) seed_ = seed_ * 1099511628211U + static_cast<std::uint64_t>(token);
  }

 private:
  at::Tensor score(const lm::LayerCache& cache, std::int64_t) override {
    const std::int64_t heads = cache.positions().size(0);
    const std::int64_t known = scores_.defined() ? scores_.size(1) : 0;
    std::vector<std::int64_t> draws(static_cast<std::size_t>(heads * (cache.length() - known)));
    std::ranges::generate(draws, [random = std::mt19937_64(seed_)]() mutable { return random() >> 1; });
    const at::Tensor fresh = at::tensor(draws).view({heads, -1}).to(cache.positions().device());
    return scores_ = known == 0 ? fresh : at::cat({scores_, fresh}, 1);
  }
  void keep(const at::Tensor& slots) override { scores_ = scores_.gather(1, slots); }

  std::uint64_t seed_;
  at::Tensor scores_;
};

void describe(Fields& field, Random::Options& options) {
  describe(field, static_cast<RuleOptions&>(options));
  field("seed", options.seed).help("Decides the sample, together with the text");
}

// Devoto et al., arXiv 2406.11430.
class L2 : public Rule {
 public:
  using Rule::Rule;

 private:
  at::Tensor score(const lm::LayerCache& cache, std::int64_t) override { return lengths(cache.keys()).neg_(); }
};

class KeyDiff : public Rule {
 public:
  using Rule::Rule;

 private:
  at::Tensor score(const lm::LayerCache& cache, std::int64_t) override { return likeness_to_mean(cache.keys()).neg_(); }
};

}  // namespace

std::shared_ptr<Policy> full_cache() { return std::make_shared<Baseline<Recency>>(RuleOptions()); }

void add_baselines(Registry& registry) {
  registry.add<Policy, Baseline<Recency>>("ladon.memory.Recency")
      .alias("memory_policy.Recency")
      .help("Keeps the newest tokens, or all");
  registry.add<Policy, Baseline<Random>>("ladon.memory.Random").help("Keeps an even sample of the tokens");
  registry.add<Policy, Baseline<StreamingLlm>>("ladon.memory.StreamingLlm")
      .help("Keeps the first and the newest tokens");
  registry.add<Policy, Baseline<L2>>("ladon.memory.L2").help("Keeps the tokens with the shortest keys");
  registry.add<Policy, Baseline<KeyDiff>>("ladon.memory.KeyDiff").help("Keeps the keys that are least like their mean");
}

}  // namespace ladon::memory
