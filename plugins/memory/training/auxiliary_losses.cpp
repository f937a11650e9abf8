#include <algorithm>
#include <cmath>

#include <ladon/memory/auxiliary_loss.h>

#include "plugins/memory/targets.h"

namespace ladon::memory {

// The excess and the scale are both bounded, so that the coefficient can recover from a target that was out of reach.
double AuxiliaryLoss::adapt(double scale, double mean_loss) const {
  if (!weight_.adaptive_target) return 1;
  const double excess = std::min(mean_loss / *weight_.adaptive_target - 1, 1.0);
  return std::clamp(scale * std::exp(weight_.adaptation_rate * excess), 1e-6, 1e6);
}

void describe(Fields& field, AuxiliaryLoss::Weight& weight) {
  field("coeff", weight.coeff).help("Fitness falls by this times the loss").min(0);
  field("adaptive_target", weight.adaptive_target)
      .help("The mean loss that the coefficient adapts to reach; null: it stays fixed")
      .above(0);
  field("adaptation_rate", weight.adaptation_rate)
      .help("The most that the coefficient's logarithm moves in a generation")
      .above(0);
  field.check([&weight] {
    if (weight.adaptive_target && weight.coeff == 0) throw ArgumentError("coeff", "must be above 0 to adapt");
  });
}

namespace {

class SparsityLoss final : public AuxiliaryLoss {
 public:
  struct Options {
    Weight weight;
    bool per_head = false;
  };

  explicit SparsityLoss(const Options& options) : AuxiliaryLoss(options.weight), per_head_(options.per_head) {}

  double measure(const Policy&, const at::Tensor&, std::span<const CacheUsage> sequences) const override {
    double slots = 0;
    std::int64_t updates = 0;
    for (const CacheUsage& usage : sequences) {
      slots += per_head_ ? usage.passing_sum : usage.kept_sum;
      updates += usage.updates;
    }
    return updates > 0 ? slots / static_cast<double>(updates) : 0;
  }

 private:
  bool per_head_;
};

void describe(Fields& field, SparsityLoss::Options& options) {
  describe(field, options.weight);
  field("sparsity_per_head", options.per_head).help("Count the slots that pass in each head, not those that stay");
}

class L2Loss final : public AuxiliaryLoss {
 public:
  using Options = Weight;
  using AuxiliaryLoss::AuxiliaryLoss;

  double measure(const Policy& policy, const at::Tensor& parameters, std::span<const CacheUsage>) const override {
    const at::Tensor scoring = policy.scoring_parameters(parameters);
    return scoring.numel() > 0 ? scoring.square().mean().item<double>() : 0;
  }
};

}  // namespace

void add_auxiliary_losses(Registry& registry) {
  registry.add<AuxiliaryLoss, SparsityLoss>("ladon.memory.SparsityLoss").help("The mean cache size after an update");
  registry.add<AuxiliaryLoss, L2Loss>("ladon.memory.L2Loss").help("The mean square of the scoring parameters");
}

}  // namespace ladon::memory
