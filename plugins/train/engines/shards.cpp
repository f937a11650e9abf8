#include "plugins/train/engines/shards.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include <ladon/log.h>

#include "plugins/train/engines/collectives.h"
#include "plugins/train/engines/link.h"

namespace ladon::train {
namespace {

// Weights that travel together are copied, and larger copies would use up the memory that sharding saves.
constexpr std::int64_t most_copied_bytes = std::int64_t{1} << 20;

}  // namespace

// The largest weight comes first, and each goes to the rank that has the least so far. Those that require no gradient
// come last, since they have no state unless a callback thaws them.
Shards::Shards(TorchGroup& group, const std::vector<at::Tensor>& weights, std::int64_t bucket_bytes)
    : group_(&group),
      weights_(weights),
      owners_(weights.size()),
      bucket_bytes_(std::min(bucket_bytes, most_copied_bytes)) {
  const auto priority = [&](std::size_t i) { return std::pair(weights[i].requires_grad(), weights[i].nbytes()); };
  std::vector<std::size_t> order(weights.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, std::ranges::greater(), priority);
  std::vector<std::size_t> loads(static_cast<std::size_t>(group.size()));
  for (const std::size_t i : order) {
    const auto least = std::ranges::min_element(loads);
    owners_[i] = static_cast<int>(least - loads.begin());
    *least += weights[i].nbytes();
  }
}

void Shards::share_updated() const {
  for (int owner = 0; owner < group_->size(); ++owner) {
    std::vector<at::Tensor> bucket;
    std::int64_t filled = 0;
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      if (owners_[i] != owner || !weights_[i].grad().defined()) continue;
      const auto bytes = static_cast<std::int64_t>(weights_[i].nbytes());
      if (filled + bytes > bucket_bytes_) {
        broadcast_together(*group_, owner, std::exchange(bucket, {}));
        filled = 0;
      }
      bucket.push_back(weights_[i]);
      filled += bytes;
    }
    broadcast_together(*group_, owner, bucket);
  }
}

Tensors Shards::gather(Tensors own) const {
  std::size_t bytes = 0;
  for (const auto& [name, tensor] : own) bytes += tensor.nbytes();
  log::debug(fmt::format("This rank's shard of the optimiser's state has {} bytes", bytes));
  if (group_->rank() != 0) {
    Link(*group_, 0).send_all(own);
    return {};
  }
  for (int peer = 1; peer < group_->size(); ++peer) own.merge(Link(*group_, peer).receive_all());
  return own;
}

}  // namespace ladon::train
