#include "plugins/train/loop/loop.h"

#include <algorithm>

#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"

namespace ladon::train {

Epochs Epochs::after(std::int64_t examples, std::int64_t batch_size, std::int64_t size) {
  if (size == 0) return {};
  const auto in_epochs = [&](std::int64_t count) { return static_cast<double>(count) / static_cast<double>(size); };
  return {in_epochs(std::max<std::int64_t>(examples - batch_size, 0)), in_epochs(examples)};
}

void Loop::run() {
  notify(&LoopCallback::on_start);
  if (plan_.validates_start && is_first_step_) {
    validate();
    end_row();
  }
  while (!is_past_last_step() && !reason_to_end_) {
    notify(&LoopCallback::before_steps);
    if (validates_next()) validate();
    if (!reason_to_end_) take_steps();
  }
  notify(&LoopCallback::on_end);
  if (!is_past_last_step()) log_once(job_, "Stopping early: " + *reason_to_end_);
}

void Loop::take_steps() {
  const auto until = [&](Interval interval) {
    return interval.unit == Interval::Unit::steps ? interval.count - step_ % interval.count : 1;
  };
  const std::int64_t count = std::min(
      {trainable_.steps_per_call(), plan_.steps - step_, until(plan_.validate_every), until(plan_.checkpoint_every)});
  is_first_step_ = false;
  for (Metrics& metrics : trainable_.take_steps(step_, count)) {
    ++step_;
    row_.number = plan_.validates_first ? step_ - 1 : step_;
    row_.training = std::move(metrics);
    notify(&LoopCallback::after_training);
    if (!plan_.validates_first && (has_reached(plan_.validate_every) || is_past_last_step())) validate();
    end_row();
  }
}

void Loop::end_row() {
  notify(&LoopCallback::after_step);
  row_ = {};
}

bool Loop::has_reached(Interval interval) const {
  if (interval.unit == Interval::Unit::epochs) return trainable_.epochs().has_just_ended_one(interval.count);
  return step_ % interval.count == 0;
}

bool Loop::validates_next() const {
  return plan_.validates_first && (is_first_step_ || has_reached(plan_.validate_every));
}

void Loop::validate() {
  row_.number = step_;
  notify(&LoopCallback::before_validation);
  row_.validation = trainable_.validate(step_);
  notify(&LoopCallback::after_validation);
}

void Loop::interrupt(std::string_view line) {
  notify(&LoopCallback::on_interrupt);
  log_once(job_, line);
  job_.stop();
}

void Loop::notify(void (LoopCallback::*event)(Loop&)) {
  for (const auto& callback : callbacks_) (*callback.*event)(*this);
}

RunCheckpoints Loop::checkpoints() const { return {job_.output_dir(), job_.group()}; }

void Loop::save(std::string_view name) {
  CheckpointDraft draft;
  draft.folder = checkpoints().folder(name);
  draft.state.set(plan_.step_key, step_);
  trainable_.save(draft);
  for (const auto& callback : callbacks_) callback->save(draft);
  checkpoints().write(name, [&]() -> RunCheckpoints::Contents { return draft; });
  if (name == "last") saved_step_ = step_;
}

std::optional<Checkpoint> Loop::resume() {
  std::optional<Checkpoint> last = checkpoints().recover_last();
  if (!last) return last;
  trainable_.load(*last);
  for (const auto& callback : callbacks_) callback->load(*last);
  saved_step_ = step_ = last->state().get<std::int64_t>(plan_.step_key);
  is_first_step_ = false;
  return last;
}

}  // namespace ladon::train
