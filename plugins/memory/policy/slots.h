#pragma once

#include <cstdint>

#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>

namespace ladon::memory {

/// Each head's `count` best slots, ascending. Of equal scores the newer wins, hence the stable sort from the back.
inline at::Tensor best_slots(const at::Tensor& scores, std::int64_t count) {
  if (count == scores.size(1)) return at::arange(count, scores.options().dtype(at::kLong)).expand({scores.size(0), -1});
  const at::Tensor from_back = scores.flip(1).argsort(/*stable=*/true, 1, /*descending=*/true).narrow(1, 0, count);
  return std::get<0>(from_back.neg().add_(scores.size(1) - 1).sort(1));
}

/// The L2 norms of keys or values, as float32 [heads, slots].
inline at::Tensor lengths(const at::Tensor& vectors) { return vectors.to(at::kFloat).norm(2, 2); }

/// Float32 [heads, slots]: the product of each unit-length vector with its head's mean of those. It ranks the slots as
/// the cosine would.
inline at::Tensor likeness_to_mean(const at::Tensor& vectors) {
  const at::Tensor units = vectors.div(lengths(vectors).clamp_min_(1e-12).unsqueeze(2));
  return units.mul(units.mean(1, /*keepdim=*/true)).sum(2);
}

/// Every slot of each head, as a selection.
inline at::Tensor all_slots(const at::Tensor& positions) {
  return at::arange(positions.size(1), positions.options()).expand({positions.size(0), -1});
}

/// How many tokens a cache has read. It must hold the newest, as it does when an update begins.
inline std::int64_t tokens_read(const at::Tensor& positions) { return positions[0][-1].item<std::int64_t>() + 1; }

/// Widens the last dimension to `slots`. A slot that did not exist yet has received no attention.
inline at::Tensor pad_slots(const at::Tensor& tensor, std::int64_t slots) {
  return tensor.size(-1) == slots ? tensor : at::constant_pad_nd(tensor, {0, slots - tensor.size(-1)});
}

}  // namespace ladon::memory
