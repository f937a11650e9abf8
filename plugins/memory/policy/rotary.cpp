#include "plugins/memory/policy/rotary.h"

#include <utility>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include "plugins/memory/policy/slots.h"
#include "plugins/torch/transfer.h"

namespace ladon::memory {
namespace {

at::Tensor turned(const at::Tensor& vectors, const at::Tensor& cos, const at::Tensor& sin) {
  const std::vector<at::Tensor> halves = vectors.to(at::kFloat).chunk(2, -1);
  return at::cat({halves[0].mul(cos).sub_(halves[1].mul(sin)), halves[1].mul(cos).add_(halves[0].mul(sin))}, -1);
}

}  // namespace

Rotary::Rotary(std::span<const float> frequencies) {
  if (!frequencies.empty()) frequencies_ = at::tensor(at::ArrayRef<float>(frequencies.data(), frequencies.size()));
}

at::Tensor Rotary::angles(const at::Tensor& steps) const {
  return steps.to(at::kFloat).unsqueeze(-1).mul(upload(frequencies_, steps.device()));
}

at::Tensor Rotary::move(const at::Tensor& vectors, const at::Tensor& steps) const {
  if (!frequencies_.defined()) return vectors.to(at::kFloat);
  const at::Tensor by = angles(steps);
  return turned(vectors, by.cos(), by.sin());
}

at::Tensor Rotary::move_on_average(const at::Tensor& vectors, const at::Tensor& steps) const {
  if (!frequencies_.defined()) return vectors.to(at::kFloat);
  const at::Tensor by = angles(steps);
  return turned(vectors, by.cos().mean(0), by.sin().mean(0));
}

void Rerotation::prepare(const lm::LayerCache& cache, const at::Tensor& slots) {
  const at::Tensor keys = cache.keys();
  const at::Tensor all = unmoved_.defined() ? at::cat({unmoved_, keys.slice(1, unmoved_.size(1))}, 1) : keys;
  unmoved_ = all.gather(1, slots.unsqueeze(2).expand({-1, -1, keys.size(2)}));
  tokens_ = tokens_read(cache.positions());
}

void Rerotation::apply(const Rotary& rotary, lm::LayerCache& cache) {
  const std::int64_t tokens = std::exchange(tokens_, 0);
  if (tokens == 0) return;
  const at::Tensor positions = cache.positions();
  const at::Tensor steps = at::arange(tokens - cache.length(), tokens, positions.options()).sub(positions);
  // Only the slots before the newest gap move.
  const auto moving = steps.gt(0).sum(1).max().item<std::int64_t>();
  unmoved_ = unmoved_.narrow(1, 0, moving).clone();
  const at::Tensor moved = rotary.move(unmoved_, steps.narrow(1, 0, moving)).to(unmoved_.scalar_type());
  cache.replace_keys(at::cat({moved, cache.keys().slice(1, moving)}, 1));
}

}  // namespace ladon::memory
