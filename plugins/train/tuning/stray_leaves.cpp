#include "plugins/train/tuning/stray_leaves.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <torch/csrc/autograd/functions/accumulate_grad.h>

namespace ladon::train {

void StrayLeaves::look_at(const at::Tensor& loss) {
  std::vector<const torch::autograd::Node*> pending{loss.grad_fn().get()};
  std::unordered_set<const torch::autograd::Node*> seen{nullptr};
  while (!pending.empty()) {
    const torch::autograd::Node* node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    if (const auto* leaf = dynamic_cast<const torch::autograd::AccumulateGrad*>(node)) {
      leaves_.emplace(leaf->variable.unsafeGetTensorImpl(), WeakTensor(leaf->variable.getIntrusivePtr()));
    }
    for (const torch::autograd::Edge& edge : node->next_edges()) pending.push_back(edge.function.get());
  }
}

std::vector<std::string> StrayLeaves::outside(const torch::nn::Module& module) const {
  std::set<const c10::TensorImpl*> own;
  for (const ModuleParameter& parameter : parameters_of(module)) own.insert(parameter.tensor.unsafeGetTensorImpl());
  for (const at::Tensor& buffer : buffers_of(module)) own.insert(buffer.unsafeGetTensorImpl());
  std::vector<std::string> shapes;
  for (const auto& [identity, leaf] : leaves_) {
    if (!leaf.expired() && !own.contains(identity)) shapes.push_back(fmt::format("{}", identity->sizes().vec()));
  }
  std::ranges::sort(shapes);
  return shapes;
}

}  // namespace ladon::train
