#include "plugins/lm/models/architecture.h"

#include <algorithm>

#include <ATen/ops/cat.h>

namespace ladon::lm {
namespace {

at::Tensor take_piece(Tensors& stored, const WeightSpec::Piece& piece, bool transposed) {
  // A model that was saved without its output layer lacks the first part of each name, such as `transformer.`.
  const std::string bare = piece.name.substr(piece.name.find('.') + 1);
  const std::string& name = !stored.contains(piece.name) && stored.contains(bare) ? bare : piece.name;
  std::vector<std::int64_t> shape = piece.shape;
  if (transposed) std::ranges::reverse(shape);
  const at::Tensor tensor = require_tensor(stored, name, shape);
  stored.erase(name);  // So that the model is never in memory twice.
  return transposed ? tensor.t().contiguous() : tensor;
}

}  // namespace

std::vector<std::int64_t> WeightSpec::shape() const {
  std::vector<std::int64_t> whole = pieces.front().shape;
  for (std::size_t i = 1; i < pieces.size(); ++i) whole[0] += pieces[i].shape[0];
  return whole;
}

WeightSpec plain_weight(const std::string& name, std::vector<std::int64_t> shape, double mean, double deviation) {
  return {name, {{name, std::move(shape)}}, false, mean, deviation};
}

std::vector<WeightSpec> Layout::all() const {
  std::vector<WeightSpec> specs = embedding;
  for (const Block& block : blocks) {
    specs.insert(specs.end(), block.attention.begin(), block.attention.end());
    specs.insert(specs.end(), block.mlp.begin(), block.mlp.end());
  }
  for (const WeightSpec& spec : output) {
    if (std::ranges::count(embedding, spec.name, &WeightSpec::name) == 0) specs.push_back(spec);
  }
  return specs;
}

Tensors from_stored(const Layout& layout, Tensors stored) {
  Tensors weights;
  for (const WeightSpec& spec : layout.all()) {
    std::vector<at::Tensor> pieces;
    for (const WeightSpec::Piece& piece : spec.pieces) {
      pieces.push_back(take_piece(stored, piece, spec.stored_transposed));
    }
    weights[spec.name] = pieces.size() == 1 ? pieces.front() : at::cat(pieces);
  }
  return weights;
}

Tensors to_stored(const Layout& layout, const Tensors& weights) {
  Tensors stored;
  for (const WeightSpec& spec : layout.all()) {
    std::int64_t row = 0;
    for (const auto& [name, shape] : spec.pieces) {
      const at::Tensor piece = weights.at(spec.name).narrow(0, row, shape[0]);
      stored[name] = spec.stored_transposed ? piece.t() : piece;
      row += shape[0];
    }
  }
  return stored;
}

}  // namespace ladon::lm
