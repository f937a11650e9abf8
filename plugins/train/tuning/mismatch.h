#pragma once

#include <string>
#include <vector>

#include <ladon/torch/safetensors.h>

namespace ladon::train {

/// How some tensors differ from those that a network stores. Only names and shapes are compared.
struct Mismatch {
  Mismatch(const Tensors& expected, const Tensors& given);

  bool empty() const { return missing.empty() && unexpected.empty() && wrong_shape.empty(); }
  /// A line for each kind that occurs, with at most `most` tensors in each.
  std::vector<std::string> lines(std::size_t most = 30) const;

  std::vector<std::string> missing;
  std::vector<std::string> unexpected;
  std::vector<std::string> wrong_shape;  ///< Each with both shapes.
  Tensors matched;
  std::string hint;  ///< The prefix that would make more names match, if there is one.
};

}  // namespace ladon::train
