#include "plugins/train/callbacks/best.h"

#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"

namespace ladon::train {

void Best::after_validation(Loop& loop) {
  const Validation& latest = *loop.row().validation;
  has_changed_ = !latest.metrics.empty() && (!best_ || loss(latest) < loss(*best_));
  if (has_changed_) best_ = latest;
}

std::int64_t Best::load_weights(Loop& loop) const {
  if (!best_ || is_at(loop.step())) return loop.step();
  try {
    const Checkpoint checkpoint = loop.checkpoints().open(loop.checkpoints().folder("best"));
    loop.trainable().load_weights(checkpoint);
    return checkpoint.state().get<std::int64_t>(loop.plan().step_key);
  } catch (const DamagedCheckpoint& damage) {
    warn_once(loop.job(), damage.diagnostic().message + "; taking the last weights instead");
    return loop.step();
  }
}

void Best::validate_again(Loop& loop) {
  Validation again = loop.trainable().validate_again(load_weights(loop));
  loop.trainable().load(Checkpoint(loop.checkpoints().folder("last")));
  has_changed_ = again.metrics.empty() || loss(again) != loss(*best_);
  if (!has_changed_) again.step = best_->step;
  best_ = again.metrics.empty() ? std::nullopt : std::optional(again);
}

void Best::save(CheckpointDraft& draft) {
  draft.state.set("best_step", best_ ? Value(best_->step) : Value());
  draft.state.set("best_loss", best_ ? loss(*best_) : 0.0);
}

void Best::load(const Checkpoint& checkpoint) {
  if (const auto step = checkpoint.state().get<std::optional<std::int64_t>>("best_step")) {
    best_ = {*step, {{"validation_loss", checkpoint.state().get<double>("best_loss")}}};
  }
}

}  // namespace ladon::train
