#include "plugins/memory/policy/selection.h"

#include <cmath>
#include <limits>

#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include <ladon/log.h>

#include "plugins/memory/policy/shared_options.h"
#include "plugins/memory/policy/slots.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {

at::Tensor Selection::initial_parameters() const { return at::empty({0}, at::kFloat); }

namespace {

// The head in which the most slots pass sets the number for all. The newest slot always passes.
template <class Threshold>
Selection::Result select_passing(const at::Tensor& scores, const Threshold& threshold, std::int64_t limit) {
  const at::Tensor protected_scores = scores.clone();
  protected_scores.select(1, -1).fill_(std::numeric_limits<double>::infinity());
  const at::Tensor passing = protected_scores.ge(threshold).sum(1).clamp_max_(limit);
  return {best_slots(protected_scores, passing.max().item<std::int64_t>()), passing};
}

class BinarySelection final : public BudgetedSelection {
 public:
  struct Options {
    Budget budget;
  };

  explicit BinarySelection(const Options& options) : BudgetedSelection(options.budget) {}

  Result select_up_to(std::int64_t limit, const at::Tensor& scores, const at::Tensor&) const override {
    return select_passing(scores, 0, limit);
  }
};

void describe(Fields& field, BinarySelection::Options& options) {
  describe(field, options.budget);
  describe_idle_sharing(field);
  field.only("is_probabilistic", {false}, "selection is deterministic");
  field.only("learned_temp", {false}, "selection is deterministic");
  field.idle("temp", "selection is deterministic");
}

// The selection's one parameter is the threshold's logarithm.
class DynamicSelection final : public BudgetedSelection {
 public:
  struct Options {
    Budget budget;
    double threshold = 1.0 / 2048;
    Sharing sharing;
  };

  explicit DynamicSelection(const Options& options) : BudgetedSelection(options.budget), options_(options) {}

  Sharing sharing() const override { return options_.sharing; }
  at::Tensor initial_parameters() const override { return at::full({1}, std::log(options_.threshold), at::kFloat); }

  Result select_up_to(std::int64_t limit, const at::Tensor& scores, const at::Tensor& parameters) const override {
    return select_passing(scores, parameters.exp().view({-1, 1}), limit);
  }

 private:
  Options options_;
};

void describe(Fields& field, DynamicSelection::Options& options) {
  describe(field, options.budget);
  field("dynamic_thresh", options.threshold).help("The threshold that evolution starts from").above(0);
  describe_sharing(field, options.sharing);
}

class TopKSelection final : public BudgetedSelection {
 public:
  using Options = Budget;

  explicit TopKSelection(const Budget& budget) : BudgetedSelection(budget) {
    if (!budget.is_limited()) log::warn("Without a cache_size, top-k selection keeps every token, whatever the scores");
  }

  Result select_up_to(std::int64_t limit, const at::Tensor& scores, const at::Tensor&) const override {
    const at::Tensor kept = best_slots(scores, limit);
    return {kept, kept.new_full({scores.size(0)}, limit)};
  }
};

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
