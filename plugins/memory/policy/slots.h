#pragma once

#include <cstdint>

#include <ATen/core/Tensor.h>
#include <ATen/ops/constant_pad_nd.h>

namespace ladon::memory {

/// Each head's `count` best slots, ascending. Of equal scores the newer wins, hence the stable sort from the back.
inline at::Tensor best_slots(const at::Tensor& scores, std::int64_t count) {
  const at::Tensor from_back = scores.flip(1).argsort(/*stable=*/true, 1, /*descending=*/true).narrow(1, 0, count);
  return std::get<0>(from_back.neg().add_(scores.size(1) - 1).sort(1));
}

/// Widens the last dimension to `slots`. A slot that did not exist yet has received no attention.
inline at::Tensor pad_slots(const at::Tensor& tensor, std::int64_t slots) {
  return tensor.size(-1) == slots ? tensor : at::constant_pad_nd(tensor, {0, slots - tensor.size(-1)});
}

}  // namespace ladon::memory
