#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ladon/torch/group.h>
#include <ladon/train/model.h>
#include <ladon/train/objective.h>
#include <ladon/train/optimizer.h>

namespace ladon::train {

/// What is trained, and how. It is the same in every rank, and outlives the Engine.
struct Workload {
  const Data* data = nullptr;
  const Objective* objective = nullptr;
  const Optimizer* optimizer = nullptr;
  std::vector<Layer> layers;
  c10::ScalarType dtype = c10::kFloat;           ///< What the layers compute in.
  std::int64_t batch_size = 0;                   ///< Over all ranks.
  std::optional<std::int64_t> micro_batch_size;  ///< The most examples in one pass through the layers.
  std::optional<double> clip_norm;
  std::uint64_t seed = 0;
  /// For each layer, how many frozen values it holds itself. Those are not among its weights. It may be empty.
  std::vector<std::int64_t> frozen_sizes = {};
};

/// One update of the weights.
struct Step {
  std::int64_t number = 0;  ///< From 1.
  double rate = 0;
  std::vector<std::int64_t> examples;  ///< The whole batch.
};

/// All that an Engine holds from one step to the next, for the whole model.
struct Snapshot {
  Tensors weights;
  Tensors optimizer;  ///< As WEIGHT/STATE. Empty before the first step.
  Tensors engine;     ///< Any other state that the next step reads.
};

/// One rank's part in training. Every rank makes the same calls, and gets the same numbers.
class Engine {
 public:
  using Numbers = std::map<std::string, double>;

  virtual ~Engine() = default;

  /// Loads this rank's part of the snapshot. The trainer calls it before any other function, and may call it again.
  virtual void restore(const Snapshot& snapshot) = 0;
  /// Only rank 0's snapshot need be complete. Its tensors are valid until the next call on the engine.
  virtual Snapshot snapshot() = 0;

  /// How many steps `train` should get at once. The weights must not depend on how many it does get.
  virtual std::int64_t steps_per_call() const { return 1; }
  /// Finishes all of these steps. For each it gives `loss`, `gradient_norm` and the objective's statistics.
  virtual std::vector<Numbers> train(std::span<const Step> steps) = 0;
  /// The `loss` and the statistics over the first `examples` of a split.
  virtual Numbers evaluate(Split split, std::int64_t examples) = 0;
};

/// A way to share training among the ranks.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Throws ArgumentError for an argument of its own that does not suit the workload, and Error if anything else
  /// does not fit.
  virtual std::unique_ptr<Engine> start(TorchGroup& group, const Workload& workload) const = 0;
};

}  // namespace ladon::train
