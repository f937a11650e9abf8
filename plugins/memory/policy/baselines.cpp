// Policies that learn nothing. Each ranks the slots by a fixed rule, and every head keeps its `cache_size` best.

#include "plugins/memory/policy/baselines.h"

#include <algorithm>
#include <limits>
#include <random>

#include <ATen/ops/arange.h>
#include <ATen/ops/avg_pool1d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <ladon/torch/random.h>

#include "plugins/memory/policy/slots.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Budget {
  std::optional<std::int64_t> cache_size;
  std::vector<int> skip_layers;
};

void describe(Fields& field, Budget& budget) {
  field("cache_size", budget.cache_size).help("The slots that each head keeps; null: the full cache").min(1);
  field("skip_layers", budget.skip_layers).help("The layers, counted from 0, that keep everything").min(0);
}

at::Tensor protect_newest(at::Tensor scores, std::int64_t count) {
  scores.narrow(1, scores.size(1) - count, count).fill_(infinity);
  return scores;
}

// One layer of a baseline. Without a budget it keeps everything.
class Rule : public LayerPolicy {
 public:
  using Options = Budget;
  static constexpr bool reads_attention = false;

  at::Tensor select(const lm::LayerCache& cache) final {
    const at::Tensor positions = cache.positions();
    if (!budget || cache.length() <= *budget) {
      return at::arange(cache.length(), positions.options()).expand({positions.size(0), -1});
    }
    at::Tensor kept = best_slots(score(cache), *budget);
    keep(kept);
    return kept;
  }

  std::optional<std::int64_t> budget;

 private:
  // Scores the slots, as [heads, slots]. It is called only when the cache exceeds the budget.
  virtual at::Tensor score(const lm::LayerCache& cache) = 0;
  virtual void keep(const at::Tensor& /*slots*/) {}
};

// Forks a rule by copying it. No rule changes its tensors in place, so the copy may share them.
template <class Layer>
struct Forkable final : Layer {
  using Layer::Layer;
  std::unique_ptr<LayerPolicy> fork(const at::Tensor&) const override { return std::make_unique<Forkable>(*this); }
};

template <class Layer>
class Baseline final : public Policy {
 public:
  using Options = Layer::Options;

  explicit Baseline(Options options) : options_(std::move(options)) {}

  void fit(const lm::ModelInfo& model) override {
    for (const int layer : options_.skip_layers) {
      if (layer < model.layers) continue;
      throw Error(fmt::format("skip_layers names layer {}, but the model's last is {}", layer, model.layers - 1));
    }
  }

  bool reads_attention() const override { return Layer::reads_attention; }

  std::unique_ptr<LayerPolicy> start(int layer, const at::Tensor&) override {
    std::unique_ptr<Rule> rule;
    if constexpr (std::is_default_constructible_v<Layer>) {
      rule = std::make_unique<Forkable<Layer>>();
    } else {
      rule = std::make_unique<Forkable<Layer>>(options_, layer);
    }
    if (std::ranges::count(options_.skip_layers, layer) == 0) rule->budget = options_.cache_size;
    return rule;
  }

 private:
  Options options_;
};

class Recency : public Rule {
  at::Tensor score(const lm::LayerCache& cache) override { return cache.positions(); }
};

// A token draws its score once, so the cache is an even sample of the text. New draws at each update would favour the
// tokens that have been through the fewest draws.
class Random : public Rule {
 public:
  struct Options : Budget {
    std::uint64_t seed = 0;
  };

  Random(const Options& options, int layer)
      : seed_(derive_seed(options.seed, "random policy", static_cast<std::uint64_t>(layer))) {}

  // The text goes into the seed, so that different prompts lose different positions.
  void read(std::span<const lm::Token> tokens) override {
    for (const lm::Token token : tokens) seed_ = seed_ * 1099511628211U + static_cast<std::uint64_t>(token);
  }

 private:
  at::Tensor score(const lm::LayerCache& cache) override {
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
  describe(field, static_cast<Budget&>(options));
  field("seed", options.seed).help("Decides the sample, together with the text");
}

class StreamingLlm : public Rule {
 public:
  struct Options : Budget {
    std::int64_t sinks = 4;
  };

  StreamingLlm(const Options& options, int) : sinks_(options.sinks) {}

 private:
  at::Tensor score(const lm::LayerCache& cache) override {
    at::Tensor scores = cache.positions().to(at::kDouble);
    scores.narrow(1, 0, std::min(sinks_, *budget - 1)).fill_(infinity);
    return scores;
  }

  std::int64_t sinks_;
};

void describe(Fields& field, StreamingLlm::Options& options) {
  describe(field, static_cast<Budget&>(options));
  field("sinks", options.sinks).help("How many of the first slots stay, if that leaves room for the newest").min(0);
}

// Zhang et al., arXiv 2306.14048.
class H2o : public Rule {
 public:
  static constexpr bool reads_attention = true;

  void observe(const at::Tensor& attention) override {
    const at::Tensor now = attention.sum(1);
    received_ = received_.defined() ? now.add_(pad_slots(received_, now.size(1))) : now;
  }

 private:
  at::Tensor score(const lm::LayerCache&) override { return protect_newest(received_.clone(), *budget / 2); }
  void keep(const at::Tensor& slots) override { received_ = received_.gather(1, slots); }

  at::Tensor received_;
};

// Devoto et al., arXiv 2406.11430.
class L2 : public Rule {
  at::Tensor score(const lm::LayerCache& cache) override { return lengths(cache.keys()).neg_(); }
};

class SnapKv : public Rule {
 public:
  struct Options : Budget {
    std::int64_t window = 64;
    std::int64_t kernel = 5;
  };
  static constexpr bool reads_attention = true;

  SnapKv(const Options& options, int) : window_(options.window), kernel_(options.kernel) {
    if (options.cache_size && window_ >= *options.cache_size) window_ = (*options.cache_size + 1) / 2;
  }

  void observe(const at::Tensor& attention) override {
    const at::Tensor newest = attention.slice(1, -window_);
    rows_ =
        rows_.defined() ? at::cat({pad_slots(rows_, newest.size(2)), newest}, 1).slice(1, -window_) : newest.clone();
  }

 private:
  at::Tensor score(const lm::LayerCache& cache) override {
    const at::Tensor older = rows_.mean(1).narrow(1, 0, cache.length() - window_);
    const at::Tensor smoothed = at::avg_pool1d(older, kernel_, /*stride=*/1, /*padding=*/kernel_ / 2);
    return protect_newest(pad_slots(smoothed, cache.length()), window_);
  }
  void keep(const at::Tensor& slots) override {
    rows_ = rows_.gather(2, slots.unsqueeze(1).expand({-1, rows_.size(1), -1}));
  }

  std::int64_t window_;
  std::int64_t kernel_;
  at::Tensor rows_;  // The window's attention, [heads, tokens, slots].
};

void describe(Fields& field, SnapKv::Options& options) {
  describe(field, static_cast<Budget&>(options));
  field("window", options.window)
      .help("The newest tokens, which stay and rank the rest; half of cache_size if they would fill it")
      .min(1);
  field("kernel", options.kernel).help("The slots that a score is averaged over").min(1);
  field.check([&options] {
    if (options.kernel % 2 == 0) throw ArgumentError("kernel", "must be odd");
  });
}

class KeyDiff : public Rule {
  at::Tensor score(const lm::LayerCache& cache) override { return likeness_to_mean(cache.keys()).neg_(); }
};

}  // namespace

std::shared_ptr<Policy> full_cache() { return std::make_shared<Baseline<Recency>>(Budget()); }

void add_baselines(Registry& registry) {
  registry.add<Policy, Baseline<Recency>>("ladon.memory.Recency")
      .alias("memory_policy.Recency")
      .help("Keeps the newest tokens, or all");
  registry.add<Policy, Baseline<Random>>("ladon.memory.Random").help("Keeps an even sample of the tokens");
  registry.add<Policy, Baseline<StreamingLlm>>("ladon.memory.StreamingLlm")
      .help("Keeps the first and the newest tokens");
  registry.add<Policy, Baseline<H2o>>("ladon.memory.H2o")
      .help("Fills half the cache with the newest tokens, and half with those that got the most attention");
  registry.add<Policy, Baseline<L2>>("ladon.memory.L2").help("Keeps the tokens with the shortest keys");
  registry.add<Policy, Baseline<SnapKv>>("ladon.memory.SnapKv").help("Keeps the newest tokens and what they attend to");
  registry.add<Policy, Baseline<KeyDiff>>("ladon.memory.KeyDiff").help("Keeps the keys that are least like their mean");
}

}  // namespace ladon::memory
