#pragma once

#include <memory>

#include <ladon/train/optimizer.h>

namespace ladon::train {

/// A rule whose momentum a scheduler can set. For Adam that is the first of its betas.
class MomentumOptimizer : public Optimizer {
 public:
  /// The same rule with another momentum. Any momentum above 0 needs the same state.
  virtual std::shared_ptr<Optimizer> with_momentum(double momentum) const = 0;
};

}  // namespace ladon::train
