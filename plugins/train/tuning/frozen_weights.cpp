#include "plugins/train/tuning/frozen_weights.h"

#include <optional>

#include "plugins/digest/digest.h"

namespace ladon::train {

Layer FrozenWeights::bound(Layer layer) {
  std::vector<std::optional<std::string>> frozen;  // For each of the layer's weights, its name if it is frozen.
  for (const Layer::Weight& weight : layer.weights) {
    frozen.push_back(shapes_.contains(weight.name) ? std::optional(weight.name) : std::nullopt);
  }
  if (std::erase_if(layer.weights, [&](const Layer::Weight& weight) { return shapes_.contains(weight.name); }) == 0) {
    return layer;
  }
  layer.forward = [this, frozen, whole = std::move(layer.forward)](const at::Tensor& input,
                                                                   std::span<const at::Tensor> trained, bool training) {
    std::vector<at::Tensor> weights;
    auto next = trained.begin();
    for (const std::optional<std::string>& name : frozen) weights.push_back(name ? placed(*name) : *next++);
    return whole(input, weights, training);
  };
  return layer;
}

void FrozenWeights::take_from(Tensors& weights) {
  for (const auto& [name, shape] : shapes_) require_tensor(weights, name, shape);
  placed_.clear();
  for (const auto& [name, shape] : shapes_) {
    const at::Tensor value = weights.extract(name).mapped().detach();
    values_[name] = value.to(c10::kCPU, value.scalar_type() == dtype_ ? dtype_ : c10::kFloat).contiguous();
  }
}

const at::Tensor& FrozenWeights::placed(const std::string& name) {
  at::Tensor& weight = placed_[name];
  if (!weight.defined()) weight = values_.at(name).to(device_, dtype_);
  return weight;
}

Tensors FrozenWeights::values() const {
  Tensors precise;
  for (const auto& [name, value] : values_) precise[name] = value.to(c10::kFloat);
  return precise;
}

std::string FrozenWeights::checksum() const {
  Digest digest(Digest::Algorithm::sha256);
  for (const auto& [name, value] : values_) {
    const at::Tensor precise = value.to(c10::kFloat);
    digest.add(name);
    digest.add({static_cast<const char*>(precise.const_data_ptr()), precise.nbytes()});
  }
  return digest.finish();
}

FrozenWeights::Shapes shapes_in(const std::vector<Layer>& layers) {
  FrozenWeights::Shapes shapes;
  for (const Layer& layer : layers) {
    for (const auto& [name, shape] : layer.weights) shapes[name] = shape;
  }
  return shapes;
}

}  // namespace ladon::train
