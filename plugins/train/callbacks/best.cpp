#include "plugins/train/callbacks/best.h"

#include <cmath>

#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"

namespace ladon::train {

double Best::loss(const Validation& validation) const {
  const double value = monitor_->value_in(validation.metrics);
  return monitor_->maximizes ? -value : value;
}

bool Best::can_rate(const Validation& validation) const {
  if (!monitor_ || (validation.metrics.empty() && monitor_->is_default())) return false;
  return std::isfinite(loss(validation));
}

void Best::after_validation(Loop& loop) {
  const Validation& latest = *loop.row().validation;
  has_changed_ = can_rate(latest) && (!best_ || loss(latest) < loss(*best_));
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
  has_changed_ = !can_rate(again) || loss(again) != loss(*best_);
  if (!has_changed_) again.step = best_->step;
  best_ = can_rate(again) ? std::optional(again) : std::nullopt;
}

void Best::save(CheckpointDraft& draft) {
  draft.state.set("best_step", best_ ? Value(best_->step) : Value());
  draft.state.set("best_loss", best_ ? loss(*best_) : 0.0);
}

void Best::load(const Checkpoint& checkpoint) {
  const auto step = checkpoint.state().get<std::optional<std::int64_t>>("best_step");
  if (!step || !monitor_) return;
  const auto loss = checkpoint.state().get<double>("best_loss");
  best_ = {*step, {{monitor_->metric, monitor_->maximizes ? -loss : loss}}};
}

}  // namespace ladon::train
