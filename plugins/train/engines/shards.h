#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <ladon/torch/group.h>
#include <ladon/torch/safetensors.h>

namespace ladon::train {

/// Gives each weight to one rank, which alone holds its optimiser's state and updates it. That is stage 1 of ZeRO
/// (Rajbhandari et al., 2020). No weight is divided, so a rule that reads a whole tensor works as it does elsewhere.
/// Every rank makes the same calls.
class Shards {
 public:
  Shards(TorchGroup& group, const std::vector<at::Tensor>& weights, std::int64_t bucket_bytes);

  /// `weight` is a place in the constructor's list.
  bool owns(std::size_t weight) const { return owners_[weight] == group_->rank(); }
  /// Gives every rank the owners' values of the weights that have a gradient. It follows an update.
  void share_updated() const;
  /// In rank 0, the state of all ranks; the others' is in main memory. In any other rank, nothing.
  Tensors gather(Tensors own) const;

 private:
  TorchGroup* group_;
  std::vector<at::Tensor> weights_;
  std::vector<int> owners_;  // One for each weight.
  std::int64_t bucket_bytes_;
};

}  // namespace ladon::train
