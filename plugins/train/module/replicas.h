#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "plugins/train/engines/collectives.h"
#include "plugins/train/module/parameters.h"

namespace ladon::train {

/// Keeps the ranks' copies of a module equal. Every rank makes the same calls.
class Replicas {
 public:
  /// Gives every rank the parameters and buffers of rank 0.
  Replicas(TorchGroup& group, torch::nn::Module& module, double bucket_mb);

  /// Must precede the first backward pass for these parameters, so that the reducer sees which ones each pass uses.
  void watch(const std::vector<at::Tensor>& parameters);
  /// Adds the gradients of `loss` to those of `parameters`, and sends nothing.
  static void accumulate(const at::Tensor& loss, const std::vector<at::Tensor>& parameters);
  /// The same for the last loss before an update. It averages the gradients over the ranks, and returns the average of
  /// `count`, as a tensor so that nothing waits for the device. Then it shares the buffers.
  at::Tensor average(const at::Tensor& loss, const std::vector<at::Tensor>& parameters, double count);
  /// The average of the ranks' numbers, in the precision of a float.
  double mean(double number);
  /// Gives every rank the buffers of rank 0. PyTorch does that before a forward pass. Doing it after the backward pass
  /// gives the same numbers, and leaves nothing in the other ranks that a checkpoint lacks.
  void share_buffers();

 private:
  struct Averager {
    Averager(TorchGroup& group, const std::vector<at::Tensor>& parameters, std::int64_t bucket_bytes);

    std::vector<const c10::TensorImpl*> identities;  // Sorted.
    std::optional<GradientAverager> in_buckets;      // None if the gradients fit one message.
  };

  Averager& averager_for(const std::vector<at::Tensor>& parameters);

  TorchGroup& group_;
  torch::nn::Module& module_;
  std::int64_t bucket_bytes_;
  std::list<Averager> averagers_;  // No parameter is in two, since each would take the other's passes for its own.
};

}  // namespace ladon::train
