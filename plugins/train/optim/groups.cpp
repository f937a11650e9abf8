#include "plugins/train/optim/groups.h"

#include <algorithm>

#include <fmt/format.h>

#include "plugins/train/messages.h"
#include "plugins/train/optim/momentum.h"

namespace ladon::train {
namespace {

GroupEntry read_group(const Config::Item& item, const std::vector<ModuleParameter>& parameters) {
  GroupEntry entry{item.name, item.node};
  std::vector<std::string> patterns{item.name + "\\..*"};
  for (const auto& [key, value] : item.node.items()) {
    if (key.starts_with('_') || key == "params") {
      throw value.error(fmt::format("a group cannot have '{}'", key),
                        {"it has `parameters`, and the arguments in which it differs from its optimiser"});
    }
    if (key != "parameters") {
      entry.arguments.emplace_back(key, value.resolved());
    } else if (!value.value().is_null()) {
      patterns = value.as<std::vector<std::string>>();
    }
  }
  blame(item.node.find("parameters").value_or(item.node), [&] {
    for (const ModuleParameter& parameter : matching(parameters, patterns))
      entry.parameters.push_back(parameter.name());
    if (entry.parameters.empty()) throw Error("expected at least one regular expression");
  });
  return entry;
}

// The optimiser's own arguments are known to be sound, so any fault is the group's.
std::shared_ptr<Optimizer> build_group_rule(const Factory<Optimizer>& rule, const GroupEntry& entry) {
  try {
    return rule(entry.arguments);
  } catch (const ConfigError& error) {
    throw entry.node.error(error.diagnostic().message, error.diagnostic().notes);
  }
}

class GroupedRule final : public Optimizer {
 public:
  GroupedRule(const ParameterGroups& groups, std::function<ParameterGroups::Pace(std::int64_t)> pace)
      : groups_(groups), pace_(std::move(pace)) {}

  double learning_rate() const override { return groups_.own_rule().learning_rate(); }
  Tensors initial_state(const at::Tensor& weight) const override { return groups_.initial_state(weight); }
  void update(std::span<const Parameter> parameters, std::int64_t step, double) const override {
    groups_.update(parameters, step, pace_(step));
  }

 private:
  const ParameterGroups& groups_;
  std::function<ParameterGroups::Pace(std::int64_t)> pace_;
};

}  // namespace

std::vector<GroupEntry> read_parameter_groups(const Job& job, const std::vector<ModuleParameter>& parameters,
                                              std::string_view key) {
  std::vector<GroupEntry> entries;
  std::map<std::string, std::string> owners;
  for (const Config::Item& item : named_entries(job, key)) {
    for (const std::string& parameter : entries.emplace_back(read_group(item, parameters)).parameters) {
      const auto [owner, is_first] = owners.emplace(parameter, item.name);
      if (is_first) continue;
      throw item.node.error(fmt::format("the parameter '{}' is also in the group {}", parameter, owner->second));
    }
  }
  return entries;
}

ParameterGroups::ParameterGroups(const Factory<Optimizer>& rule, const std::vector<ModuleParameter>& parameters,
                                 const std::vector<GroupEntry>& entries)
    : ParameterGroups(rule()) {
  for (const GroupEntry& entry : entries) {
    const std::size_t grouped = places_.size();
    for (const ModuleParameter& parameter : parameters) {
      if (std::ranges::count(entry.parameters, parameter.name()) > 0) places_[parameter.name()] = groups_.size();
    }
    if (places_.size() > grouped) groups_.push_back({entry.name, build_group_rule(rule, entry), entry.node});
  }
}

void ParameterGroups::submit_to(const Scheduler& scheduler) {
  for (Group& group : groups_) {
    if (group.node && group.node->contains("lr") && scheduler.own_rate()) {
      throw(*group.node)["lr"].error("the schedule's max_lr would overrule this",
                                     {"with max_lr: null, each group's cycle peaks at its own lr"});
    }
    if (!scheduler.sets_momentum()) continue;
    if (group.node && group.node->contains("momentum")) {
      throw(*group.node)["momentum"].error("the schedule would overrule this", {"set its cycle_momentum to false"});
    }
    const auto* rule = dynamic_cast<const MomentumOptimizer*>(group.rule.get());
    if (rule == nullptr) {
      throw ArgumentError("cycle_momentum", "the optimiser has no momentum to cycle", {"set cycle_momentum to false"});
    }
    group.rule = rule->with_momentum(0.5);  // For its state. Each update has a momentum of its own.
  }
}

Metrics ParameterGroups::rates(const Pace& pace) const {
  Metrics rates;
  for (const Group& group : groups_) {
    rates[group.name.empty() ? "lr" : group.name + "_lr"] = pace.rate(group.rule->learning_rate());
  }
  return rates;
}

std::size_t ParameterGroups::place_of(const std::string& parameter) const {
  const auto found = places_.find(parameter);
  return found != places_.end() ? found->second : 0;
}

Tensors ParameterGroups::initial_state(const std::string& parameter, const at::Tensor& weight) const {
  return groups_[place_of(parameter)].rule->initial_state(weight);
}

Tensors ParameterGroups::initial_state(const at::Tensor& weight) const {
  Tensors state;
  for (const Group& group : groups_) {
    for (const auto& [name, tensor] : group.rule->initial_state(weight)) {
      const auto [held, is_new] = state.emplace(name, tensor);
      if (is_new || held->second.equal(tensor)) continue;
      throw group.node->error(fmt::format("only a module's groups can start with different values of '{}'", name));
    }
  }
  return state;
}

void ParameterGroups::update(std::span<const Optimizer::Parameter> parameters, std::int64_t count,
                             const Pace& pace) const {
  std::map<std::size_t, std::vector<Optimizer::Parameter>> members;
  for (const Optimizer::Parameter& parameter : parameters) members[place_of(parameter.name)].push_back(parameter);
  for (const auto& [place, own] : members) {
    std::shared_ptr<Optimizer> rule = groups_[place].rule;
    if (pace.momentum) rule = dynamic_cast<const MomentumOptimizer&>(*rule).with_momentum(*pace.momentum);
    rule->update(own, count, pace.rate(rule->learning_rate()));
  }
}

ParameterGroups::Pace pace_at(const Scheduler& scheduler, const Scheduler::Position& position) {
  return {[&scheduler, position](double base) { return scheduler.rate(base, position); },
          scheduler.sets_momentum() ? std::optional(scheduler.momentum(position)) : std::nullopt};
}

std::unique_ptr<Optimizer> as_one_rule(const ParameterGroups& groups,
                                       std::function<ParameterGroups::Pace(std::int64_t step)> pace) {
  return std::make_unique<GroupedRule>(groups, std::move(pace));
}

}  // namespace ladon::train
