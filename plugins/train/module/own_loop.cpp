#include <functional>
#include <utility>

#include <fmt/format.h>
#include <torch/optim/adagrad.h>
#include <torch/optim/adam.h>
#include <torch/optim/adamw.h>
#include <torch/optim/rmsprop.h>
#include <torch/optim/sgd.h>

#include <ladon/train/own_loop.h>

#include "plugins/train/module/replicas.h"
#include "plugins/train/optim/optimizers.h"

namespace ladon::train {
namespace {

namespace optim = torch::optim;

std::vector<at::Tensor> tensors_of(const std::vector<ModuleParameter>& parameters) {
  std::vector<at::Tensor> tensors;
  for (const ModuleParameter& parameter : parameters) tensors.push_back(parameter.tensor);
  return tensors;
}

// Lets libtorch's schedulers, and the user, set the rate of a RuleOptimizer.
struct RateOptions final : optim::OptimizerOptions {
  explicit RateOptions(double lr) : rate(lr) {}

  std::unique_ptr<optim::OptimizerOptions> clone() const override { return std::make_unique<RateOptions>(rate); }
  double get_lr() const override { return rate; }
  void set_lr(double lr) override { rate = lr; }

  double rate;
};

// Each of libtorch's parameter groups has an Updater. The first is for the parameters that are in none of the config's.
struct RuleOptimizer final : optim::Optimizer {
  explicit RuleOptimizer(double rate)
      : optim::Optimizer(std::vector<optim::OptimizerParamGroup>(), std::make_unique<RateOptions>(rate)) {}

  void add(ParameterGroups rules, std::vector<ModuleParameter> parameters, double rate) {
    add_param_group(tensors_of(parameters));
    param_groups().back().options().set_lr(rate);
    updaters.emplace_back(std::move(rules), std::move(parameters));
  }

  at::Tensor step(LossClosure closure) override {
    std::size_t own = 0;
    for (const Updater& updater : updaters) own += updater.parameters().size();
    if (param_groups().size() != updaters.size() || size() != own) {
      throw Error("an optimiser of make_optimizer cannot take further parameters");
    }
    const at::Tensor loss = closure ? closure() : at::Tensor();
    for (std::size_t i = 0; i < updaters.size(); ++i) {
      updaters[i].update({.rate = [&](double) { return param_groups()[i].options().get_lr(); }});
    }
    return loss;
  }

  void save(torch::serialize::OutputArchive&) const override { refuse_archive(); }
  void load(torch::serialize::InputArchive&) override { refuse_archive(); }

  [[noreturn]] static void refuse_archive() {
    throw Error("an optimiser of make_optimizer is saved with optimizer_state, and not with torch::save");
  }

  std::vector<Updater> updaters;
};

// What libtorch keeps for one parameter, by the names that Python gives it.
struct StateMembers {
  std::map<std::string, at::Tensor*> tensors;
  std::int64_t* updates = nullptr;
};

StateMembers members_of(optim::SGDParamState& state) { return {{{"momentum_buffer", &state.momentum_buffer()}}}; }
StateMembers members_of(optim::AdagradParamState& state) { return {{{"sum", &state.sum()}}, &state.step()}; }
StateMembers members_of(optim::RMSpropParamState& state) {
  return {{{"square_avg", &state.square_avg()},
           {"momentum_buffer", &state.momentum_buffer()},
           {"grad_avg", &state.grad_avg()}},
          &state.step()};
}
template <class AdamState>
StateMembers members_of(AdamState& state) {
  return {
      {{"exp_avg", &state.exp_avg()}, {"exp_avg_sq", &state.exp_avg_sq()}, {"max_exp_avg_sq", &state.max_exp_avg_sq()}},
      &state.step()};
}

struct StateKind {
  std::unique_ptr<optim::OptimizerParamState> (*make)();
  StateMembers (*members)(optim::OptimizerParamState&);
};

template <class State>
constexpr StateKind state_kind{
    []() -> std::unique_ptr<optim::OptimizerParamState> { return std::make_unique<State>(); },
    [](optim::OptimizerParamState& state) { return members_of(dynamic_cast<State&>(state)); }};

StateKind state_kind_of(const optim::Optimizer& optimizer) {
  if (dynamic_cast<const optim::SGD*>(&optimizer) != nullptr) return state_kind<optim::SGDParamState>;
  if (dynamic_cast<const optim::Adam*>(&optimizer) != nullptr) return state_kind<optim::AdamParamState>;
  if (dynamic_cast<const optim::AdamW*>(&optimizer) != nullptr) return state_kind<optim::AdamWParamState>;
  if (dynamic_cast<const optim::RMSprop*>(&optimizer) != nullptr) return state_kind<optim::RMSpropParamState>;
  if (dynamic_cast<const optim::Adagrad*>(&optimizer) != nullptr) return state_kind<optim::AdagradParamState>;
  throw Error(Diagnostic{.message = fmt::format("the state of a {} has no names", type_name(typeid(optimizer))),
                         .notes = {"torch::save can write it into one of the checkpoint's files"}});
}

// The optimiser's parameters, under the module's names for them.
std::map<std::string, at::Tensor> optimized_in(const optim::Optimizer& optimizer, const torch::nn::Module& module) {
  std::map<const c10::TensorImpl*, std::string> names;
  for (const ModuleParameter& each : parameters_of(module)) names[each.tensor.unsafeGetTensorImpl()] = each.name();
  std::map<std::string, at::Tensor> named;
  for (const optim::OptimizerParamGroup& group : optimizer.param_groups()) {
    for (const at::Tensor& tensor : group.params()) {
      const auto name = names.find(tensor.unsafeGetTensorImpl());
      if (name == names.end()) throw Error("the optimiser has a parameter that is not the module's");
      named[name->second] = tensor;
    }
  }
  return named;
}

}  // namespace

struct DistributedDataParallel::State {
  std::vector<at::Tensor> trained() const {
    std::vector<at::Tensor> tensors = tensors_of(parameters_of(module));
    std::erase_if(tensors, [](const at::Tensor& tensor) { return !tensor.requires_grad(); });
    return tensors;
  }

  torch::nn::Module& module;
  Replicas replicas;
};

DistributedDataParallel::DistributedDataParallel(TorchGroup& group, torch::nn::Module& module, double bucket_mb)
    : state_(new State{module, Replicas(group, module, bucket_mb)}) {
  state_->replicas.watch(state_->trained());
}

DistributedDataParallel::~DistributedDataParallel() = default;

void DistributedDataParallel::backward(const at::Tensor& loss) {
  state_->replicas.average(loss, state_->trained(), /*count=*/1);
}

std::unique_ptr<optim::Optimizer> make_optimizer(Job& job, std::string_view key, torch::nn::Module& module) {
  const std::string beside = fmt::format("{}parameter_groups", key.substr(0, key.rfind('.') + 1));
  const std::vector<ModuleParameter> parameters = parameters_of(module);
  const std::vector<GroupEntry> entries =
      read_parameter_groups(job, parameters, job.config().contains(beside) ? beside : "parameter_groups");
  const ParameterGroups rules(optimizer_factory(job, key), parameters, entries);
  const Metrics rates = rules.rates({.rate = std::identity()});

  std::vector<std::vector<ModuleParameter>> members(entries.size() + 1);
  for (const ModuleParameter& parameter : parameters) members[rules.place_of(parameter.name())].push_back(parameter);
  auto optimizer = std::make_unique<RuleOptimizer>(rates.at("lr"));
  for (std::size_t i = 0; i < members.size(); ++i) {
    optimizer->add(rules, std::move(members[i]), rates.at(i == 0 ? "lr" : entries[i - 1].name + "_lr"));
  }
  return optimizer;
}

Tensors optimizer_state(const optim::Optimizer& optimizer, const torch::nn::Module& module) {
  Tensors state;
  if (const auto* own = dynamic_cast<const RuleOptimizer*>(&optimizer)) {
    for (const Updater& updater : own->updaters) state.merge(updater.state());
    return state;
  }
  const StateKind kind = state_kind_of(optimizer);
  for (const auto& [parameter, tensor] : optimized_in(optimizer, module)) {
    const auto held = optimizer.state().find(tensor.unsafeGetTensorImpl());
    if (held == optimizer.state().end()) continue;
    const StateMembers members = kind.members(*held->second);
    if (members.updates != nullptr) state[parameter + "/updates"] = at::scalar_tensor(*members.updates, at::kLong);
    for (const auto& [name, member] : members.tensors) {
      if (member->defined()) state[fmt::format("{}/{}", parameter, name)] = member->detach();
    }
  }
  return state;
}

void load_optimizer_state(optim::Optimizer& optimizer, const torch::nn::Module& module, const Tensors& state) {
  if (auto* own = dynamic_cast<RuleOptimizer*>(&optimizer)) {
    for (Updater& updater : own->updaters) updater.restore(state);
    return;
  }
  const StateKind kind = state_kind_of(optimizer);
  for (const auto& [parameter, tensor] : optimized_in(optimizer, module)) {
    const std::string prefix = parameter + '/';
    std::unique_ptr<optim::OptimizerParamState> loaded = kind.make();
    const StateMembers members = kind.members(*loaded);
    bool is_stored = false;
    for (auto each = state.lower_bound(prefix); each != state.end() && each->first.starts_with(prefix); ++each) {
      const std::string name = each->first.substr(prefix.size());
      if (name == "updates") {
        if (members.updates != nullptr) *members.updates = each->second.item<std::int64_t>();
      } else if (members.tensors.contains(name)) {
        *members.tensors.at(name) = at::empty_like(tensor).copy_(require_tensor(state, each->first, tensor.sizes()));
        is_stored = true;
      } else {
        throw Error(fmt::format("a {} has no use for the tensor '{}'", type_name(typeid(optimizer)), each->first));
      }
    }
    if (is_stored) optimizer.state()[tensor.unsafeGetTensorImpl()] = std::move(loaded);
  }
}

}  // namespace ladon::train
