#pragma once

// Registers a libtorch module or data set, as it is, for the app `train`:
//
//     LADON_PLUGIN(registry) {
//       ladon::train::add_module<Net>(registry, "lab.Net", ladon::arg("channels", 8));
//       ladon::train::add_dataset<Stripes>(registry, "lab.Stripes");
//     }

#include <memory>
#include <string>
#include <utility>

#include <ladon/plugin.h>
#include <ladon/train/callback.h>
#include <ladon/train/detail/adapters.h>
#include <ladon/train/detail/stream_adapter.h>
#include <ladon/train/metric.h>

namespace ladon::train {

/// Registers a torch::nn::Module, or its TORCH_MODULE holder, for the key `network`. The module needs a `forward` from
/// one tensor to one tensor, or else a `void step(StepContext&)` (step.h). As in Registry::add, it is constructed from
/// its described `Options`, from `arguments`, or by default.
template <class Module, class... Args>
Target& add_module(Registry& registry, std::string name, const Args&... arguments) {
  using Contained = typename detail::Unwrapped<Module>::type;
  return detail::add_adapted<Network, detail::ModuleAdapter<Contained>, Contained>(registry, std::move(name),
                                                                                   arguments...);
}

/// Registers a data set for a split of `ladon.train.Datasets`. It needs `size()`, and a `get(index)` that returns a
/// torch::data::Example, one tensor, or tensors by name. An Example's two tensors get the names `inputs` and `targets`.
/// It may have a `collate` like that of Dataset (dataset.h). It is constructed as in `add_module`.
///
/// It also takes libtorch's StreamDataset and StatefulDataset, which become a StreamedDataset. Such a set may have a
/// `void shard(int rank, int ranks)`.
template <class Set, class... Args>
Target& add_dataset(Registry& registry, std::string name, const Args&... arguments) {
  return detail::add_adapted<detail::InterfaceFor<Set>, detail::AdapterFor<Set>, Set>(registry, std::move(name),
                                                                                      arguments...);
}

/// For a target that is a function: `registry.add("lab.Net", [] { return make_network(build_net().ptr()); })`.
template <class Module>
std::shared_ptr<Network> make_network(std::shared_ptr<Module> module) {
  return std::make_shared<detail::ModuleAdapter<Module>>(std::move(module));
}

/// The same for a data set, which may have libtorch's transforms:
///
///     make_dataset(MNIST(root).map(Normalize<>(0.1, 0.3)))
template <class Set>
std::shared_ptr<detail::InterfaceFor<Set>> make_dataset(Set set) {
  return std::make_shared<detail::AdapterFor<Set>>(std::make_shared<Set>(std::move(set)));
}

}  // namespace ladon::train
