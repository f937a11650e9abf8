#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ladon/train/strategy.h>

#include "plugins/train/engines/shards.h"

namespace ladon::train {

/// The examples of one pass through the layers.
struct MicroBatch {
  Split split = Split::train;
  std::span<const std::int64_t> examples;
  // A pass's random numbers depend on its step and its offset in the batch, and not on which rank computes it, or when.
  std::int64_t step = 0;  ///< 0 in an evaluation.
  std::size_t offset = 0;

  /// Consecutive pieces of at most `most` examples.
  std::vector<MicroBatch> pieces(std::int64_t most) const;
  /// The `index`th of `count` consecutive shares, whose sizes differ by at most one.
  MicroBatch share(int index, int count) const;
};

/// The layers that one rank computes, and the optimiser's state for their weights. Without a pipeline, that is all
/// layers.
class Stage {
 public:
  /// One version of the stage's weights, in the order of names(). Each gathers its own gradient.
  using Weights = std::vector<at::Tensor>;

  Stage(const Workload& workload, c10::Device device, std::size_t first_layer, std::size_t end_layer);

  const std::vector<std::string>& names() const { return names_; }
  /// New weights, with uninitialised values.
  Weights allocate() const;
  void load(const Weights& weights, const Tensors& values) const;
  Tensors named(const Weights& weights) const;

  /// Leaves this rank the state of its own shard. From then on, all ranks must call `update` and `optimizer_state`
  /// together, and only rank 0 gets the state.
  void shard_optimizer(Shards shards) { shards_ = std::move(shards); }
  void load_optimizer(const Weights& weights, const Tensors& state);
  Tensors optimizer_state() const;

  Batch fetch(const MicroBatch& batch) const;
  at::Tensor forward(const at::Tensor& input, const Weights& weights, const MicroBatch& batch) const;

  struct Score {
    at::Tensor loss;    ///< Summed over the targets.
    at::Tensor totals;  ///< That loss, the count of targets and the statistics, detached.
  };
  Score score(const at::Tensor& outputs, const at::Tensor& targets) const;
  at::Tensor zero_totals(c10::ScalarType dtype) const;
  /// The loss and the statistics, divided by the count of targets.
  Engine::Numbers means(std::span<const double> totals) const;

  /// Gives each weight a gradient of zero, so that a gradient is never absent or replaced.
  static void allocate_gradients(const Weights& weights);
  /// Averages and clips the gradients, updates the weights, and zeroes the gradients. They must be sums over the
  /// targets that `totals` counts, and `squares` is their squared norm over all stages.
  Engine::Numbers update(const Weights& weights, const Step& step, std::span<const double> totals, double squares);

 private:
  /// `stream` tells apart the users of random numbers in one pass: each layer, the data and the optimiser.
  void seed(c10::Device device, const MicroBatch& batch, std::size_t stream) const;
  bool updates(std::size_t weight) const { return !shards_ || shards_->owns(weight); }
  void start_optimizer(const Weights& weights);

  const Workload& workload_;
  c10::Device device_;
  std::size_t first_layer_;
  std::vector<std::string> statistics_;
  std::vector<std::string> names_;
  std::vector<std::vector<std::int64_t>> shapes_;
  std::vector<std::vector<std::size_t>> weight_indices_;  // For each layer, its weights' places in names_.
  std::vector<Optimizer::Parameter> parameters_;          // Those that it updates; empty until the optimiser is needed.
  std::optional<Shards> shards_;
};

/// The sum of the squares of these weights' gradients, as a float32 scalar on their device.
at::Tensor gradient_squares(std::span<const at::Tensor> weights, c10::Device device);

/// 0, 1, and so on below `count`.
std::vector<std::int64_t> first_examples(std::int64_t count);

}  // namespace ladon::train
