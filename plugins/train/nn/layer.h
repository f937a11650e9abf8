#pragma once

// What the targets of torch.nn share.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <variant>

#include <ladon/registry.h>
#include <ladon/train/network.h>

namespace ladon::train {

/// A layer without parameters or buffers. The flag says whether the module is in training mode.
std::shared_ptr<Network> stateless_layer(std::function<at::Tensor(const at::Tensor&, bool is_training)> forward);

/// Describes `device` and `dtype`, which Python's layers with parameters take.
inline void describe_placement(Fields& field) {
  field.only("device", {nullptr}, "the run's device places the whole network");
  field.only("dtype", {nullptr}, "the run's dtype serves the whole network");
}

/// One size for each of D dimensions, or one for all of them.
template <std::size_t D>
using Extent = std::variant<std::int64_t, std::array<std::int64_t, D>>;

template <std::size_t D>
std::array<std::int64_t, D> each_of(const Extent<D>& extent) {
  if (const auto* sizes = std::get_if<1>(&extent)) return *sizes;
  std::array<std::int64_t, D> sizes{};
  sizes.fill(std::get<0>(extent));
  return sizes;
}

}  // namespace ladon::train
