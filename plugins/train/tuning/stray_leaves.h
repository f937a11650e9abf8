#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugins/train/module/parameters.h"

namespace ladon::train {

/// Finds the parameters that a module uses but has not registered, and that are therefore neither trained nor saved.
class StrayLeaves {
 public:
  /// Notes the leaves of the loss's graph, which are the tensors that require a gradient.
  void look_at(const at::Tensor& loss);
  /// The shapes of those that are not the module's. Call it when the graphs are gone: a leaf that a step made for
  /// itself, as a gradient penalty does, is then gone too.
  std::vector<std::string> outside(const torch::nn::Module& module) const;

 private:
  using WeakTensor = c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;

  std::map<const c10::TensorImpl*, WeakTensor> leaves_;
};

}  // namespace ladon::train
