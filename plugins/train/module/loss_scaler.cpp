#include "plugins/train/module/loss_scaler.h"

#include <utility>

#include <fmt/format.h>

#include "plugins/train/loop/draft.h"

namespace ladon::train {
namespace {

// GradScaler has no lower limit, and so skips every step in silence if a gradient is NaN at any scale.
constexpr double smallest_loss_scale = 1e-4;
constexpr double largest_loss_scale = 1e38;  // It must fit in a float.

}  // namespace

void describe(Fields& field, LossScaling& scaling) {
  field("init_scale", scaling.init_scale)
      .help("What the first step's loss is multiplied by")
      .min(smallest_loss_scale)
      .max(largest_loss_scale);
  field("growth_factor", scaling.growth_factor).help("Multiplies the scale after growth_interval steps").above(1);
  field("backoff_factor", scaling.backoff_factor).help("Multiplies the scale after an overflow").above(0).below(1);
  field("growth_interval", scaling.growth_interval).help("Steps in a row without an overflow").min(1);
}

void LossScaler::note_overflow() {
  has_overflowed_ = true;
  if (scale_ >= smallest_loss_scale) return;
  throw Error(Diagnostic{.message = fmt::format("the gradients are not finite even at a loss scale of {:.2g}", scale_),
                         .notes = {"try dtype=bfloat16; if that diverges too, float16's range is not the cause"}});
}

Metrics LossScaler::end_step() {
  const double used = scale_;
  if (std::exchange(has_overflowed_, false)) {
    scale_ *= options_.backoff_factor;
    steps_at_scale_ = 0;
    ++skipped_steps_;
  } else if (++steps_at_scale_ >= options_.growth_interval) {
    if (scale_ * options_.growth_factor <= largest_loss_scale) scale_ *= options_.growth_factor;
    steps_at_scale_ = 0;
  }
  return {{"loss_scale", used}, {"skipped_steps", static_cast<double>(skipped_steps_)}};
}

void LossScaler::save(CheckpointDraft& draft) {
  draft.state.set("loss_scale", scale_);
  draft.state.set("steps_at_loss_scale", steps_at_scale_);
  draft.state.set("skipped_steps", skipped_steps_);
}

void LossScaler::load(const Checkpoint& checkpoint) {
  scale_ = checkpoint.state().get<double>("loss_scale", options_.init_scale);
  steps_at_scale_ = checkpoint.state().get<std::int64_t>("steps_at_loss_scale", 0);
  skipped_steps_ = checkpoint.state().get<std::int64_t>("skipped_steps", 0);
}

}  // namespace ladon::train
