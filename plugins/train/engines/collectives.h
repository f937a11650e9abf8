#pragma once

// The engines' direct uses of c10d. They are gathered here because its headers are slow to compile.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include <ladon/torch/group.h>

namespace ladon::train {

/// Begins to sum a tensor over the ranks, in place.
TorchGroup::Transfer start_sum(TorchGroup& group, const at::Tensor& tensor);

/// Gives every rank the values that `root` has in these tensors, in one message.
void broadcast_together(TorchGroup& group, int root, const std::vector<at::Tensor>& tensors);

/// Whether these weights are so few, and so laid out, that `average_in_one_message` is faster than a GradientAverager.
bool fit_one_message(const TorchGroup& group, const std::vector<at::Tensor>& weights, std::int64_t bucket_bytes);

/// Averages the weights' gradients and `totals` over the ranks, returns the latter, and gives every rank the `buffers`
/// of rank 0. A weight that has no gradient in any rank gets none.
///
/// For a small model a collective's latency is most of a step. This takes one, unless the buffers are large, and with
/// half the hops of an all-reduce. The ranks' values are added in the order of the ranks.
at::Tensor average_in_one_message(TorchGroup& group, const std::vector<at::Tensor>& weights, const at::Tensor& totals,
                                  const std::vector<at::Tensor>& buffers);

/// How many collectives the group's backend has begun so far.
std::uint64_t count_collectives(TorchGroup& group);

/// Averages gradients over the ranks with c10d::Reducer, a bucket at a time while the backward pass still runs.
class GradientAverager {
 public:
  /// Whether a backward pass may leave weights out. One that all ranks leave out then keeps the gradient that it had.
  enum class Unused : bool { refused, allowed };

  /// `weights` come in the order of the forward pass. Unless they may be unused, their gradients become views into the
  /// buckets.
  GradientAverager(TorchGroup& group, const std::vector<at::Tensor>& weights, const at::Tensor& totals_like,
                   std::int64_t bucket_bytes, Unused unused = Unused::refused);
  ~GradientAverager();

  /// Runs a step's last backward pass, for these weights alone. The earlier ones call Tensor::backward, which sends
  /// nothing. Returns the average of `totals` over the ranks; they travel in the first bucket, and so cost no message
  /// of their own.
  at::Tensor backward(const at::Tensor& loss, const at::Tensor& totals);

 private:
  class Reducer;

  at::Tensor carrier_;              // A dummy weight whose gradient is the totals, so that the reducer averages them.
  std::vector<at::Tensor> leaves_;  // The weights and the carrier.
  std::unique_ptr<Reducer> reducer_;
};

}  // namespace ladon::train
