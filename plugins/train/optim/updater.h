#pragma once

#include <cstdint>
#include <vector>

#include <ladon/train/optimizer.h>

#include "plugins/train/module/parameters.h"
#include "plugins/train/optim/groups.h"

namespace ladon::train {

/// Binds an optimiser's rules to some of a module's parameters, and holds their state. As in torch.optim, a parameter
/// without a gradient is left alone, and each counts its own updates.
class Updater {
 public:
  Updater(ParameterGroups groups, std::vector<ModuleParameter> parameters);

  const std::vector<ModuleParameter>& parameters() const { return parameters_; }
  ParameterGroups& groups() { return groups_; }
  const ParameterGroups& groups() const { return groups_; }
  void update(const ParameterGroups::Pace& pace);

  /// As PARAMETER/NAME, with the count as PARAMETER/updates. A parameter that was never updated has none.
  Tensors state() const;
  /// Takes what belongs to its own parameters. Throws Error if that is the state of another rule.
  void restore(const Tensors& state);

 private:
  struct History {
    std::int64_t updates = 0;
    Tensors state;
  };

  ParameterGroups groups_;
  std::vector<ModuleParameter> parameters_;
  std::vector<History> histories_;  // One for each parameter.
};

}  // namespace ladon::train
