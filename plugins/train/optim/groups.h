#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ladon/train/optimizer.h>

#include "plugins/train/module/parameters.h"
#include "plugins/train/optim/scheduler.h"

namespace ladon::train {

/// What the app reads at the key `parameter_groups`.
using GroupEntries = std::map<std::string, Config>;

/// An entry of the config's `parameter_groups`.
struct GroupEntry {
  std::string name;
  Config node;
  std::vector<std::string> parameters;  ///< The names that its patterns match.
  Arguments arguments;                  ///< Those of the optimiser that differ for this group.
};

/// Throws ConfigError for a pattern that matches none of the parameters, and for a parameter in two groups.
std::vector<GroupEntry> read_parameter_groups(const Job& job, const std::vector<ModuleParameter>& parameters,
                                              std::string_view key = "parameter_groups");

/// The rules of one optimiser: one for each group that has some of its parameters, and its own for all others.
class ParameterGroups {
 public:
  /// What one step's updates are made with.
  struct Pace {
    std::function<double(double base)> rate;  ///< From a group's own rate.
    std::optional<double> momentum;
  };

  explicit ParameterGroups(std::shared_ptr<Optimizer> rule) : groups_{{"", std::move(rule)}} {}
  /// `rule` is the factory of the optimiser that trains `parameters`.
  ParameterGroups(const Factory<Optimizer>& rule, const std::vector<ModuleParameter>& parameters,
                  const std::vector<GroupEntry>& entries);

  /// Precedes any use of the state. Throws Error if the scheduler would overrule a group's argument, or if it sets a
  /// momentum that the rule does not have.
  void submit_to(const Scheduler& scheduler);

  /// The rule of the parameters that are in no group.
  const Optimizer& own_rule() const { return *groups_.front().rule; }

  /// Which group has the parameter: 0 for none, and otherwise its number from 1.
  std::size_t place_of(const std::string& parameter) const;

  /// The rates as metrics: `lr`, and NAME_lr for each group.
  Metrics rates(const Pace& pace) const;
  Tensors initial_state(const std::string& parameter, const at::Tensor& weight) const;
  /// The state that serves a weight in any group, for a caller that does not know the weight's name.
  Tensors initial_state(const at::Tensor& weight) const;
  void update(std::span<const Optimizer::Parameter> parameters, std::int64_t count, const Pace& pace) const;

 private:
  struct Group {
    std::string name;
    std::shared_ptr<Optimizer> rule;
    std::optional<Config> node;
  };

  std::vector<Group> groups_;                  // The first is the optimiser's own.
  std::map<std::string, std::size_t> places_;  // In groups_, by parameter.
};

/// The scheduler must outlive the result.
ParameterGroups::Pace pace_at(const Scheduler& scheduler, const Scheduler::Position& position);

/// The groups as one rule, for an Engine. `pace` is asked with the number of the step. The groups must outlive it.
std::unique_ptr<Optimizer> as_one_rule(const ParameterGroups& groups,
                                       std::function<ParameterGroups::Pace(std::int64_t step)> pace);

}  // namespace ladon::train
