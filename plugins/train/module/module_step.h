#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <ladon/train/network.h>

#include "plugins/train/metrics/measurements.h"
#include "plugins/train/metrics/tally.h"
#include "plugins/train/module/loss_scaler.h"
#include "plugins/train/module/replicas.h"
#include "plugins/train/optim/optimizers.h"
#include "plugins/train/tuning/stray_leaves.h"

namespace ladon::train {

/// Runs a Network's `step` in one rank, to train or to evaluate.
class ModuleStep final : private StepContext {
 public:
  /// They must outlive the object.
  struct Parts {
    const Job& job;
    Network& network;
    Replicas& replicas;
    Optimizers& optimizers;
    Measurements& measurements;
    const Objective* objective;  ///< Null: the targets' type decides.
    c10::Device device;
    std::uint64_t seed;
    std::optional<double> clip_norm;
    c10::ScalarType dtype;  ///< What autocast computes the loss functions in.
    LossScaler* scaler;     ///< Null: losses are not scaled.
  };

  explicit ModuleStep(const Parts& parts) : parts_(parts), node_(parts.job.config()["network"]) {}

  /// Takes the step after `position` on this rank's passes, which begin at `offset` in the batch.
  void train(const Scheduler::Position& position, std::vector<NamedBatch> passes, std::int64_t offset, Tally& tally);
  /// Needs no other rank. `offset` is the pass's place in the split.
  void evaluate(NamedBatch pass, std::int64_t offset, Tally& tally);

 private:
  std::int64_t number() const override { return position_ ? position_->step + 1 : 0; }
  void minimize(std::string_view optimizer, const LossFunction& loss) override;
  Loss score(const at::Tensor& outputs, const at::Tensor& targets) override;
  void measure(std::string_view metric, const at::Tensor& outputs, const at::Tensor& targets) override;
  void log(const std::string& name, double value) override;

  void run(std::vector<NamedBatch> passes, std::int64_t offset, Tally& tally);
  /// Calls the user's function for one pass. The result is a sum, with its count.
  Loss summed_loss(const LossFunction& loss, const NamedBatch& pass, std::int64_t offset);
  /// What the summed losses of one `minimize` are multiplied by for their backward passes. All ranks get the same.
  double backward_factor(double count_of_first_pass) const;
  /// Divides the gradients by `divisor`, clips them and updates the weights. Returns their norm before clipping, or
  /// nothing if loss scaling skips the update.
  std::optional<double> update(std::span<Optimizers::Named> optimizers, const std::vector<at::Tensor>& gradients,
                               double undivided_norm, double divisor);
  void report_unused(std::span<const Optimizers::Named> optimizers);
  void report_unregistered() const;
  const Objective& objective_for(const at::Tensor& targets);

  Parts parts_;
  Config node_;
  std::set<std::string> reported_unused_;
  StrayLeaves leaves_;  // Of the first step.
  bool has_scored_ = false;
  bool has_trained_ = false;

  // Of the present step.
  std::optional<Scheduler::Position> position_;  // Empty in an evaluation.
  std::vector<NamedBatch> passes_;
  std::int64_t offset_ = 0;
  Tally* tally_ = nullptr;
  std::int64_t losses_ = 0;           // The calls of minimize so far.
  const NamedBatch* pass_ = nullptr;  // Null outside a loss function.
};

}  // namespace ladon::train
