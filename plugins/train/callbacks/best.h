#pragma once

#include "plugins/train/loop/loop.h"
#include "plugins/train/loop/monitor.h"

namespace ladon::train {

/// Remembers the validation that did best by the monitor. It must precede the callbacks that consult it.
class Best : public LoopCallback {
 public:
  /// Without a monitor no validation is the best.
  explicit Best(std::optional<Monitor> monitor = Monitor()) : monitor_(std::move(monitor)) {}

  const std::optional<Validation>& validation() const { return best_; }
  bool is_at(std::int64_t step) const { return best_ && best_->step == step; }
  /// Whether the latest validation, or validate_again, changed the best loss.
  bool has_changed() const { return has_changed_; }

  /// What validations are compared by. Lower is better.
  virtual double loss(const Validation& validation) const;
  /// Whether the validation has such a loss, and that is finite.
  bool can_rate(const Validation& validation) const;
  /// Gives the trainable the best weights, and returns their step. If they are damaged, it keeps the ones that it has.
  virtual std::int64_t load_weights(Loop& loop) const;
  /// Measures the best weights anew, for a run that was resumed with another config or other data. Later validations
  /// can be compared only with one that was measured in the same way.
  void validate_again(Loop& loop);

  void after_validation(Loop& loop) override;
  void save(CheckpointDraft& draft) override;
  void load(const Checkpoint& checkpoint) override;

 protected:
  std::optional<Validation> best_;

 private:
  std::optional<Monitor> monitor_;
  bool has_changed_ = false;
};

}  // namespace ladon::train
