#pragma once

#include <optional>
#include <span>

#include <ladon/fields.h>
#include <ladon/memory/memory_model.h>

namespace ladon::memory {

/// A cost that is subtracted from each member's fitness, times a coefficient.
class AuxiliaryLoss {
 public:
  struct Weight {
    double coeff = 1;
    /// With a target, the coefficient grows while a generation's mean loss is above it, and shrinks while it is below.
    std::optional<double> adaptive_target;
    double adaptation_rate = 0.1;
  };

  explicit AuxiliaryLoss(Weight weight) : weight_(weight) {}
  virtual ~AuxiliaryLoss() = default;

  /// The loss of the member that has `parameters`, and has read `sequences`.
  virtual double measure(const Policy& policy, const at::Tensor& parameters,
                         std::span<const CacheUsage> sequences) const = 0;

  double coefficient() const { return weight_.coeff; }
  /// The next generation's factor on the coefficient, given this one's. The trainer keeps it, starting from 1.
  double adapt(double scale, double mean_loss) const;

 private:
  Weight weight_;
};

void describe(Fields& field, AuxiliaryLoss::Weight& weight);

}  // namespace ladon::memory
