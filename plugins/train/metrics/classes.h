#pragma once

#include <ATen/core/Tensor.h>

#include <ladon/train/data.h>

namespace ladon::train {

/// One row of scores for each target.
struct ClassScores {
  at::Tensor scores;   ///< [targets, classes]
  at::Tensor classes;  ///< int64 [targets]; `no_target` marks padding.
};

/// Pairs a network's outputs with their targets. The classes are the outputs' last dimension, as for tokens, or their
/// second, as for images. Outputs with the targets' own shape give one score each. Throws Error for other shapes.
ClassScores pair_with_classes(const at::Tensor& outputs, const at::Tensor& targets);

}  // namespace ladon::train
