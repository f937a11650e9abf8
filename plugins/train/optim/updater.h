#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <ladon/train/optimizer.h>

#include "plugins/train/engines/shards.h"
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
  /// Leaves this rank the state of its own shard. From then on, all ranks must call `share_updated` and `state`
  /// together, and only rank 0 gets the state.
  void shard(TorchGroup& group, std::int64_t bucket_bytes);
  /// Needs no other rank.
  void update(const ParameterGroups::Pace& pace);
  /// Gives all ranks the weights that each has updated for its shard.
  void share_updated() const;

  /// As PARAMETER/NAME, with the count as PARAMETER/updates. A parameter that was never updated has none.
  Tensors state() const;
  /// Takes what belongs to its own parameters. Throws Error if that is the state of another rule.
  void restore(const Tensors& state);

 private:
  struct History {
    std::int64_t updates = 0;
    Tensors state;
  };

  bool updates(std::size_t parameter) const { return !shards_ || shards_->owns(parameter); }

  ParameterGroups groups_;
  std::vector<ModuleParameter> parameters_;
  std::vector<History> histories_;  // One for each parameter.
  std::optional<Shards> shards_;
};

}  // namespace ladon::train
