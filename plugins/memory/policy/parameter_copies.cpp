#include "plugins/memory/policy/parameter_copies.h"

#include <ATen/ops/cat.h>
#include <fmt/format.h>

#include <ladon/error.h>

namespace ladon::memory {

at::Tensor at_depth(const at::Tensor& rows, int layer, int layers) {
  if (layers == 1) return rows.mean(0);
  const std::int64_t place = layer * (rows.size(0) - 1);
  const std::int64_t below = place / (layers - 1);
  const std::int64_t beyond = place % (layers - 1);
  return beyond == 0 ? rows[below] : rows[below].lerp(rows[below + 1], static_cast<double>(beyond) / (layers - 1));
}

ParameterCopies::ParameterCopies(at::Tensor initial, Sharing own, Sharing policy, int depths)
    : initial_(std::move(initial)) {
  if (own.shared || initial_.numel() == 0) return;
  per_layer_ = own.per_layer || policy.per_layer;
  per_head_ = own.per_head || policy.per_head;
  depths_ = depths;
}

void ParameterCopies::fit(const lm::ModelInfo& model) {
  layers_ = model.layers;
  kv_heads_ = model.kv_heads;
}

at::Tensor ParameterCopies::of_layer(const at::Tensor& all, int layer) const {
  const at::Tensor copies = all.view({rows(), heads(), initial_.numel()});
  const at::Tensor own = rows() == 1 ? copies[0] : at_depth(copies, layer, layers_);
  return per_head_ ? own : own[0];
}

at::Tensor ParameterCopies::transfer(at::Tensor& all, const lm::ModelInfo& other) const {
  ParameterCopies theirs = *this;
  theirs.fit(other);
  if (theirs.size() > all.numel()) {
    throw Error(fmt::format("its parameters are too few for {} layers and {} KV heads", other.layers, other.kv_heads));
  }
  const at::Tensor copies = all.narrow(0, 0, theirs.size()).view({theirs.rows(), theirs.heads(), initial_.numel()});
  all = all.slice(0, theirs.size());
  const at::Tensor means = copies.mean(1);
  std::vector<at::Tensor> own;
  for (int row = 0; row < rows(); ++row) {
    own.push_back((per_layer_ ? at_depth(means, row, layers_) : means[row]).repeat({heads()}));
  }
  return at::cat(own);
}

}  // namespace ladon::memory
