#pragma once

#include <ladon/train/strategy.h>

namespace ladon::train {

/// A strategy in which each rank holds the whole network and takes a share of each batch. Only these can train a
/// module.
struct Replicated : Strategy {
  std::int64_t bucket_bytes() const { return static_cast<std::int64_t>(bucket_mb * (1 << 20)); }

  double bucket_mb = 25;
  bool shards_optimizer = false;
};

/// The engine of such a strategy.
struct ReplicatedEngine : Engine {
  /// Unlike a snapshot, this needs no other rank.
  virtual Tensors weights() const = 0;
};

/// Throws Error if a rank would get no example.
void require_example_for_each_rank(std::int64_t batch_size, const Group& group);

}  // namespace ladon::train
