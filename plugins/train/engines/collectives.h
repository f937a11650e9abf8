#pragma once

// What the engines need of c10d itself, whose headers are slow to compile.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include <ladon/torch/group.h>

namespace ladon::train {

/// Begins to sum a tensor over the ranks, in place.
TorchGroup::Transfer start_sum(TorchGroup& group, const at::Tensor& tensor);

/// How many collectives the group's backend has begun so far.
std::uint64_t count_collectives(TorchGroup& group);

/// Averages gradients over the ranks with c10d::Reducer, a bucket at a time while the backward pass still runs.
class GradientAverager {
 public:
  /// `weights` come in the order of the forward pass. Their gradients become views into the buckets.
  GradientAverager(TorchGroup& group, const std::vector<at::Tensor>& weights, const at::Tensor& totals_like,
                   std::int64_t bucket_bytes);
  ~GradientAverager();

  /// A step's last backward pass. Those before it just call backward(), which sends nothing. Returns the average of
  /// `totals`, which travel in the first bucket and so cost no message of their own.
  at::Tensor backward(const at::Tensor& loss, const at::Tensor& totals);

 private:
  class Reducer;

  at::Tensor carrier_;  // A weight whose gradient is the totals.
  std::unique_ptr<Reducer> reducer_;
};

}  // namespace ladon::train
