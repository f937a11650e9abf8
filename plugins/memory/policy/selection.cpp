#include <algorithm>
#include <cmath>
#include <limits>

#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include <ladon/log.h>
#include <ladon/memory/deep_policy.h>

#include "plugins/memory/policy/shared_options.h"
#include "plugins/memory/policy/slots.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {

at::Tensor Selection::initial_parameters() const { return at::empty({0}, at::kFloat); }

namespace {

using Limit = std::optional<std::int64_t>;

void describe_limit(Fields& field, Limit& cache_size) {
  field("cache_size", cache_size).help("The most slots that a head keeps; null: no limit").min(1);
}

// The head in which the most slots pass sets the number for all. The newest slot always passes.
template <class Threshold>
Selection::Result select_passing(const at::Tensor& scores, const Threshold& threshold, Limit cache_size) {
  const at::Tensor protected_scores = scores.clone();
  protected_scores.select(1, -1).fill_(std::numeric_limits<double>::infinity());
  const at::Tensor passing = protected_scores.ge(threshold).sum(1).clamp_max_(cache_size.value_or(scores.size(1)));
  return {best_slots(protected_scores, passing.max().item<std::int64_t>()), passing};
}

class BinarySelection final : public Selection {
 public:
  struct Options {
    Limit cache_size;
  };

  explicit BinarySelection(Options options) : options_(options) {}

  Result select(const at::Tensor& scores, const at::Tensor&) const override {
    return select_passing(scores, 0, options_.cache_size);
  }

 private:
  Options options_;
};

void describe(Fields& field, BinarySelection::Options& options) {
  describe_limit(field, options.cache_size);
  describe_idle_sharing(field);
  field.only("is_probabilistic", {false}, "selection is deterministic");
  field.only("learned_temp", {false}, "selection is deterministic");
  field.idle("temp", "selection is deterministic");
}

// The selection's one parameter is the threshold's logarithm.
class DynamicSelection final : public Selection {
 public:
  struct Options {
    Limit cache_size;
    double threshold = 1.0 / 2048;
    Sharing sharing;
  };

  explicit DynamicSelection(Options options) : options_(options) {}

  Sharing sharing() const override { return options_.sharing; }
  at::Tensor initial_parameters() const override { return at::full({1}, std::log(options_.threshold), at::kFloat); }

  Result select(const at::Tensor& scores, const at::Tensor& parameters) const override {
    return select_passing(scores, parameters.exp().view({-1, 1}), options_.cache_size);
  }

 private:
  Options options_;
};

void describe(Fields& field, DynamicSelection::Options& options) {
  describe_limit(field, options.cache_size);
  field("dynamic_thresh", options.threshold).help("The threshold that evolution starts from").above(0);
  describe_sharing(field, options.sharing);
}

class TopKSelection final : public Selection {
 public:
  struct Options {
    Limit cache_size;
  };

  explicit TopKSelection(Options options) : options_(options) {
    if (!options.cache_size) log::warn("Without a cache_size, top-k selection keeps every token, whatever the scores");
  }

  Result select(const at::Tensor& scores, const at::Tensor&) const override {
    const std::int64_t count = std::min(scores.size(1), options_.cache_size.value_or(scores.size(1)));
    const at::Tensor kept = best_slots(scores, count);
    return {kept, kept.new_full({scores.size(0)}, count)};
  }

 private:
  Options options_;
};

void describe(Fields& field, TopKSelection::Options& options) { describe_limit(field, options.cache_size); }

}  // namespace

void add_selections(Registry& registry) {
  registry.add<Selection, BinarySelection>("ladon.memory.BinarySelection")
      .alias("memory_policy.BinarySelection")
      .help("Keeps the tokens that score 0 or more");
  registry.add<Selection, DynamicSelection>("ladon.memory.DynamicSelection")
      .alias("memory_policy.DynamicSelection")
      .help("Keeps the tokens that reach an evolved threshold");
  registry.add<Selection, TopKSelection>("ladon.memory.TopKSelection")
      .alias("memory_policy.TopKSelection")
      .help("Keeps a fixed number of the best tokens");
}

}  // namespace ladon::memory
