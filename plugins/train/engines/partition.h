#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <ladon/train/strategy.h>

namespace ladon::train {

/// A model's layers, divided into consecutive stages.
struct Partition {
  /// `sizes` gives the number of layers in each stage. Without it, the largest stage gets as few weights as possible.
  Partition(const Workload& workload, std::size_t stages, const std::optional<std::vector<std::size_t>>& sizes);

  std::vector<std::size_t> edges;     ///< Stage i has the layers from edges[i] up to edges[i + 1].
  std::vector<Layer::Weight> shared;  ///< The weights that more than one stage uses, as tied embeddings are.
};

}  // namespace ladon::train
