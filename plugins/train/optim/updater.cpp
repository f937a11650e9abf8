#include "plugins/train/optim/updater.h"

#include <map>

#include <ATen/ops/scalar_tensor.h>
#include <c10/core/GradMode.h>

namespace ladon::train {

Updater::Updater(ParameterGroups groups, std::vector<ModuleParameter> parameters)
    : groups_(std::move(groups)), parameters_(std::move(parameters)), histories_(parameters_.size()) {}

void Updater::shard(TorchGroup& group, std::int64_t bucket_bytes) {
  std::vector<at::Tensor> weights;
  for (const ModuleParameter& parameter : parameters_) weights.push_back(parameter.tensor);
  shards_.emplace(group, weights, bucket_bytes);
}

void Updater::update(const ParameterGroups::Pace& pace) {
  const c10::NoGradGuard no_grad;
  // One call of the rule has one count of updates, and its fused kernels take one dtype.
  std::map<std::pair<std::int64_t, c10::ScalarType>, std::vector<Optimizer::Parameter>> calls;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const at::Tensor& weight = parameters_[i].tensor;
    if (!updates(i) || !weight.grad().defined()) continue;
    History& history = histories_[i];
    if (history.updates++ == 0) history.state = groups_.initial_state(parameters_[i].name(), weight.detach());
    calls[{history.updates, weight.scalar_type()}].push_back(
        {parameters_[i].name(), weight, weight.grad().to_dense(), history.state});
  }
  for (const auto& [kind, parameters] : calls) groups_.update(parameters, kind.first, pace);
}

void Updater::share_updated() const {
  if (shards_) shards_->share_updated();
}

Tensors Updater::state() const {
  Tensors state;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    if (histories_[i].updates == 0) continue;
    const std::string prefix = parameters_[i].name() + '/';
    state[prefix + "updates"] = at::scalar_tensor(histories_[i].updates, at::kLong);
    for (const auto& [name, tensor] : histories_[i].state) state[prefix + name] = tensor;
  }
  return shards_ ? shards_->gather(std::move(state)) : state;
}

void Updater::restore(const Tensors& state) {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const std::string prefix = parameters_[i].name() + '/';
    History& history = histories_[i] = {};
    if (!updates(i) || !state.contains(prefix + "updates")) continue;
    history.updates = require_tensor(state, prefix + "updates", {}).item<std::int64_t>();
    history.state = groups_.initial_state(parameters_[i].name(), parameters_[i].tensor.detach());
    for (const auto& [name, tensor] : history.state) tensor.copy_(require_tensor(state, prefix + name, tensor.sizes()));
  }
}

}  // namespace ladon::train
