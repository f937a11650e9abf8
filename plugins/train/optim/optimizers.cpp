#include "plugins/train/optim/optimizers.h"

#include <algorithm>

#include <fmt/format.h>

#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"

namespace ladon::train {
namespace {

std::string schedule_prefix(const Optimizers::Named& optimizer) {
  return optimizer.name.empty() ? "" : optimizer.name + '/';
}

void require_one_owner(const Config& node, const std::vector<ModuleParameter>& parameters,
                       std::span<const Optimizers::Named> optimizers) {
  std::map<std::string, std::string> owners;
  for (const Optimizers::Named& optimizer : optimizers) {
    for (const ModuleParameter& parameter : optimizer.updater.parameters()) {
      const auto [owner, is_first] = owners.emplace(parameter.name(), optimizer.name);
      if (is_first) continue;
      throw node.error(
          fmt::format("the parameter '{}' belongs to both {} and {}", parameter.name(), owner->second, optimizer.name));
    }
  }
  for (const ModuleParameter& parameter : parameters) {
    if (!parameter.tensor.requires_grad() || owners.contains(parameter.name())) continue;
    throw node.error(fmt::format("the parameter '{}' has no optimiser", parameter.name()),
                     {"add it to an entry's parameters, or to freeze"});
  }
}

}  // namespace

Factory<Optimizer> optimizer_factory(Job& job, std::string_view key) {
  require_target<Optimizer>(job.config()[key]);
  return job.get<Factory<Optimizer>>(key);
}

void start_scheduler(const Job& job, const Config& node, Scheduler& scheduler, ParameterGroups& groups,
                     const Scheduler::Validations& validations, bool stays_in_first_epoch) {
  blame(node, [&] {
    scheduler.start(validations);
    groups.submit_to(scheduler);
  });
  if (scheduler.counts_epochs() && stays_in_first_epoch) {
    warn_once(job, fmt::format("{0} counts epochs, and all steps of this run begin in the first, so the rate never "
                               "changes; with {0}.interval=step it counts steps",
                               node.key()));
  }
  const double rate = groups.own_rule().learning_rate();
  if (scheduler.own_rate().value_or(rate) == rate) return;
  warn_once(job, fmt::format("{}.max_lr sets the rate, so the optimiser's lr of {} is not used", node.key(), rate));
}

void describe(Fields& field, OptimizerEntry& entry) {
  field("parameters", entry.parameters)
      .help("Regular expressions for whole parameter names; null: the submodule that has the entry's name");
  field("optimizer", entry.optimizer).help("null: one like the config's `optimizer`");
  field("schedule", entry.schedule).help("null: one like the config's `schedule`");
}

std::string metric_of(std::string_view optimizer, std::string_view metric) {
  return optimizer.empty() ? std::string(metric) : fmt::format("{}_{}", optimizer, metric);
}

Optimizers::Optimizers(Job& job, const std::vector<ModuleParameter>& parameters) : job_(job) {
  const Config& config = job.config();
  const std::vector<GroupEntry> groups = read_parameter_groups(job, parameters);
  for (const Config::Item& item : named_entries(job, "optimizers")) add(job, item, parameters, groups);
  if (all_.empty()) {
    all_.push_back({"", config["optimizer"], config.find("schedule").value_or(config),
                    Updater({optimizer_factory(job, "optimizer"), parameters, groups}, parameters),
                    build_scheduler(job)});
    return;
  }
  require_one_owner(config["optimizers"], parameters, all_);
  for (const auto& [key, node] : {std::pair("optimizer", &Named::node), std::pair("schedule", &Named::schedule_node)}) {
    if (!config.contains(key) || config[key].value().is_null()) continue;
    if (std::ranges::count(all_, key, [node = node](const Named& each) { return (each.*node).key(); }) > 0) continue;
    warn_once(
        job,
        fmt::format("Each entry of optimizers has its own {0}, so the config's {0} is not used; set it to null", key));
  }
}

void Optimizers::add(Job& job, const Config::Item& item, const std::vector<ModuleParameter>& parameters,
                     const std::vector<GroupEntry>& groups) {
  const Config& config = job.config();
  const auto entry = job.get<OptimizerEntry>(item.node.key());
  std::vector<ModuleParameter> own;
  blame(entry.parameters ? item.node["parameters"] : item.node,
        [&] { own = matching(parameters, entry.parameters.value_or(std::vector{item.name + "\\..*"})); });
  all_.push_back({item.name, (entry.optimizer ? item.node : config)["optimizer"],
                  (entry.schedule ? item.node : config).find("schedule").value_or(config),
                  Updater({entry.optimizer ? entry.optimizer : optimizer_factory(job, "optimizer"), own, groups}, own),
                  entry.schedule ? build_scheduler(*entry.schedule) : build_scheduler(job)});
}

std::span<Optimizers::Named> Optimizers::select(std::string_view name) {
  if (name.empty()) return all_;
  if (const auto found = std::ranges::find(all_, name, &Named::name); found != all_.end()) return {&*found, 1};
  std::vector<std::string> names;
  for (const Named& each : all_) {
    if (!each.name.empty()) names.push_back(each.name);
  }
  throw Error(Diagnostic{.message = fmt::format("the config's `optimizers` has no entry '{}'", name),
                         .notes = {suggest(name, names, "it has")}});
}

void Optimizers::start(const Scheduler::Validations& validations, bool stays_in_first_epoch) {
  for (Named& each : all_) {
    start_scheduler(job_, each.schedule_node, *each.scheduler, each.updater.groups(), validations,
                    stays_in_first_epoch);
  }
}

Metrics Optimizers::rates(const Scheduler::Position& position) const {
  Metrics all;
  for (const Named& each : all_) {
    blame(each.schedule_node, [&] {
      for (const auto& [name, rate] : each.updater.groups().rates(pace_at(*each.scheduler, position))) {
        all[metric_of(each.name, name)] = rate;
      }
    });
  }
  return all;
}

void Optimizers::observe(const Metrics& validation) {
  for (Named& each : all_) blame(each.schedule_node, [&] { each.scheduler->observe(validation); });
}

void Optimizers::save(CheckpointDraft& draft) {
  Tensors rules;
  Tensors schedulers;
  for (const Named& each : all_) {
    rules.merge(each.updater.state());
    for (const auto& [name, tensor] : each.scheduler->state()) schedulers[schedule_prefix(each) + name] = tensor;
  }
  draft.parts["optimizer"] = rules;
  if (!schedulers.empty()) draft.parts["schedule"] = schedulers;
}

void Optimizers::load(const Checkpoint& checkpoint) {
  const Tensors rules = read_if_present(checkpoint, "optimizer");
  const Tensors schedulers = read_if_present(checkpoint, "schedule");
  for (Named& each : all_) {
    each.updater.restore(rules);
    const std::string prefix = schedule_prefix(each);
    Tensors own;
    for (const auto& [name, tensor] : schedulers) {
      if (name.starts_with(prefix)) own[name.substr(prefix.size())] = tensor;
    }
    each.scheduler->restore(own);
  }
}

}  // namespace ladon::train
