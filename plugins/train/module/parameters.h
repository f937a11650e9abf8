#pragma once

// The trainer's uses of torch::nn::Module. They are gathered here because its header is slow to compile.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ATen/core/Tensor.h>
#include <c10/core/GradMode.h>

namespace torch::nn {
class Module;
}

namespace ladon::train {

struct ModuleParameter {
  const std::string& name() const { return names.front(); }

  std::vector<std::string> names;  ///< Several if submodules share it.
  at::Tensor tensor;
};

/// Each parameter once, in the order of registration.
std::vector<ModuleParameter> parameters_of(const torch::nn::Module& module);
std::vector<at::Tensor> buffers_of(const torch::nn::Module& module);
void move_module(torch::nn::Module& module, c10::Device device);

/// The parameters that have a name which one of the regular expressions matches as a whole. Throws Error for a pattern
/// that is malformed or matches nothing.
std::vector<ModuleParameter> matching(const std::vector<ModuleParameter>& parameters,
                                      const std::vector<std::string>& patterns);

/// Calls `eval` on the submodules whose whole name one of the regular expressions matches, and so to all below them.
/// Throws Error as `matching` does.
void put_in_evaluation_mode(torch::nn::Module& module, const std::vector<std::string>& patterns);

/// While this lives, the module is in evaluation mode and no gradient is recorded. Then each submodule gets back its
/// own mode, so one that the user keeps in evaluation mode stays there.
class EvaluationMode {
 public:
  explicit EvaluationMode(torch::nn::Module& module);
  EvaluationMode(const EvaluationMode&) = delete;
  EvaluationMode& operator=(const EvaluationMode&) = delete;
  ~EvaluationMode();

 private:
  c10::NoGradGuard no_grad_;
  std::vector<std::pair<torch::nn::Module*, bool>> modes_;  // Each module precedes its submodules.
};

}  // namespace ladon::train
