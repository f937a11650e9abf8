#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <ladon/train/optimizer.h>

#include "plugins/train/module/parameters.h"

namespace ladon::train {

/// Binds an Optimizer's rule to some of a module's parameters, and holds their state. As in torch.optim, a parameter
/// without a gradient is left alone, and each counts its own updates.
class Updater {
 public:
  Updater(std::shared_ptr<Optimizer> rule, std::vector<ModuleParameter> parameters);

  const std::vector<ModuleParameter>& parameters() const { return parameters_; }
  /// The rate that a scheduler starts from.
  double base_rate() const { return rule_->learning_rate(); }
  void update(double rate);

  /// As PARAMETER/NAME, with the count as PARAMETER/updates. A parameter that was never updated has none.
  Tensors state() const;
  /// Takes what belongs to its own parameters. Throws Error if that is the state of another rule.
  void restore(const Tensors& state);

 private:
  struct History {
    std::int64_t updates = 0;
    Tensors state;
  };

  std::shared_ptr<Optimizer> rule_;
  std::vector<ModuleParameter> parameters_;
  std::vector<History> histories_;  // One for each parameter.
};

}  // namespace ladon::train
