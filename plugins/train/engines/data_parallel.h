#pragma once

#include <ladon/train/strategy.h>

namespace ladon::train {

/// A strategy in which each rank holds the whole network and takes a share of each batch. Only these can train a
/// module.
struct Replicated : Strategy {
  double bucket_mb = 25;
};

/// Throws Error if a rank would get no example.
void require_example_for_each_rank(std::int64_t batch_size, const Group& group);

}  // namespace ladon::train
