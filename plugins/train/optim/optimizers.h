#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "plugins/train/loop/loop.h"
#include "plugins/train/optim/scheduler.h"
#include "plugins/train/optim/updater.h"

namespace ladon::train {

/// What a config's `optimizer` may name. The factory accepts `_partial_`.
using OptimizerChoice = std::variant<std::shared_ptr<Optimizer>, Factory<Optimizer>>;

/// That of the rule at `key`, which must not be null.
Factory<Optimizer> optimizer_factory(Job& job, std::string_view key);

/// Starts the scheduler at `node`, and submits the groups to it. Warns if it overrules the optimiser's rate, or if
/// it waits for an epoch that the run does not reach.
void start_scheduler(const Job& job, const Config& node, Scheduler& scheduler, ParameterGroups& groups,
                     const Scheduler::Validations& validations, bool stays_in_first_epoch);

/// An entry of the config's `optimizers`.
struct OptimizerEntry {
  std::optional<std::vector<std::string>> parameters;
  Factory<Optimizer> optimizer;
  std::optional<ScheduleChoice> schedule;
};
using OptimizerEntries = std::map<std::string, std::optional<OptimizerEntry>>;

void describe(Fields& field, OptimizerEntry& entry);

/// Such as `generator_loss`, or `loss` for the optimiser without a name.
std::string metric_of(std::string_view optimizer, std::string_view metric);

/// A module's optimisers with their schedulers: the entries of the config's `optimizers`, or else its one `optimizer`.
/// No parameter has two.
class Optimizers final : public Stateful {
 public:
  struct Named {
    std::string name;  ///< Empty for the config's `optimizer`.
    Config node;       ///< Of its rule.
    Config schedule_node;
    Updater updater;
    std::shared_ptr<Scheduler> scheduler;
  };

  /// Throws ConfigError if a parameter that requires a gradient has no optimiser.
  Optimizers(Job& job, const std::vector<ModuleParameter>& parameters);

  /// The optimiser of that name, or for an empty name all of them. Throws Error for an unknown name.
  std::span<Named> select(std::string_view name);

  void start(const Scheduler::Validations& validations, bool stays_in_first_epoch);
  /// Those of the step after `position`, as metrics. Throws ConfigError if a schedule does not suit the run.
  Metrics rates(const Scheduler::Position& position) const;
  void observe(const Metrics& validation);

  void save(CheckpointDraft& draft) override;
  void load(const Checkpoint& checkpoint) override;

 private:
  void add(Job& job, const Config::Item& item, const std::vector<ModuleParameter>& parameters,
           const std::vector<GroupEntry>& groups);

  const Job& job_;
  std::vector<Named> all_;
};

}  // namespace ladon::train
