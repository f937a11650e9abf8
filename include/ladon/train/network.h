#pragma once

#include <memory>

#include <ladon/train/step.h>

namespace torch::nn {
class Module;
}

namespace ladon::train {

/// A torch::nn::Module with the functions that train it. `add_module` and `make_network` (torch_parts.h) write this
/// class for a module, so few programs derive from it.
class Network {
 public:
  virtual ~Network() = default;

  /// Always the same module. Its parameters are trained, and they and its buffers are saved.
  virtual std::shared_ptr<torch::nn::Module> module() = 0;
  virtual at::Tensor forward(const at::Tensor& inputs) = 0;

  virtual void step(StepContext& step) {
    step.minimize([&](const NamedBatch& batch) { return step.score(forward(batch["inputs"]), batch["targets"]); });
  }
};

}  // namespace ladon::train
