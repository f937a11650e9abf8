#pragma once

// The trainer's pieces, for a training loop of one's own.

#include <memory>
#include <string_view>

#include <ladon/job.h>
#include <ladon/torch/group.h>
#include <ladon/torch/safetensors.h>
#include <ladon/train/optimizer.h>

namespace torch::nn {
class Module;
}
namespace torch::optim {
class Optimizer;
}

namespace ladon::train {

/// Keeps the ranks' copies of a module equal, as PyTorch's class of this name does. With one rank it sends nothing.
/// The module must be on the group's device, and both must outlive this object.
class DistributedDataParallel {
 public:
  /// Gives every rank the parameters and buffers of rank 0.
  DistributedDataParallel(TorchGroup& group, torch::nn::Module& module, double bucket_mb = 25);
  ~DistributedDataParallel();

  /// Takes the place of `loss.backward()`, for the module's parameters alone. It averages their gradients over the
  /// ranks, and then gives every rank the buffers of rank 0. A parameter that no rank used gets no gradient. To
  /// accumulate gradients, call `loss.backward()` for all but the last loss.
  void backward(const at::Tensor& loss);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The optimiser that the config names at `key`, such as `torch.optim.Adam`, over the module's parameters. Declare it
/// as `use.reads<ladon::Factory<ladon::train::Optimizer>>(key)`.
///
/// It follows the config's `parameter_groups`: those beside `key`, or else those at the top. Its first `param_groups()`
/// has the parameters that are in no group, and then comes one for each group.
std::unique_ptr<torch::optim::Optimizer> make_optimizer(Job& job, std::string_view key, torch::nn::Module& module);

/// The parameters and buffers, under their own names. They share their memory with the module.
Tensors module_state(const torch::nn::Module& module);
/// Throws Error, and changes nothing, if a name is absent or unknown or if a shape differs.
void load_module_state(torch::nn::Module& module, const Tensors& state);

/// What the optimiser holds for the module's parameters, as PARAMETER/NAME. Settings such as the rate are no part of
/// it, so a resumed run uses those that it was given. The optimiser is one of `make_optimizer`, or libtorch's SGD,
/// Adam, AdamW, RMSprop or Adagrad.
Tensors optimizer_state(const torch::optim::Optimizer& optimizer, const torch::nn::Module& module);
void load_optimizer_state(torch::optim::Optimizer& optimizer, const torch::nn::Module& module, const Tensors& state);

}  // namespace ladon::train
