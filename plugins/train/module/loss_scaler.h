#pragma once

#include <cstdint>

#include <ladon/fields.h>

#include "plugins/train/loop/loop.h"

namespace ladon::train {

/// The arguments of `torch.amp.GradScaler`.
struct LossScaling {
  bool operator==(const LossScaling&) const = default;

  double init_scale = 65536;
  double growth_factor = 2;
  double backoff_factor = 0.5;
  std::int64_t growth_interval = 2000;
};

void describe(Fields& field, LossScaling& scaling);

/// The factor that keeps small gradients from vanishing in float16, by GradScaler's rule. It is the same in all ranks,
/// since they judge the same averaged gradients.
class LossScaler final : public Stateful {
 public:
  explicit LossScaler(const LossScaling& options) : options_(options), scale_(options.init_scale) {}

  double scale() const { return scale_; }
  /// Notes that an update of this step is left out, since its gradients are not finite. Throws Error if the scale is
  /// too small to be the cause.
  void note_overflow();
  /// Chooses the next step's scale, and returns this step's metrics.
  Metrics end_step();

  void save(CheckpointDraft& draft) override;
  /// A checkpoint of another dtype gives the initial scale.
  void load(const Checkpoint& checkpoint) override;

 private:
  LossScaling options_;
  double scale_;
  std::int64_t steps_at_scale_ = 0;
  std::int64_t skipped_steps_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace ladon::train
