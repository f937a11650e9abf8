#include "plugins/train/loop/loop.h"

#include <algorithm>

#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"

namespace ladon::train {

void Loop::run() {
  notify(&Callback::on_start);
  while (step_ < plan_.steps && !reason_to_end_) {
    notify(&Callback::before_steps);
    if (validates_next()) validate();
    if (!reason_to_end_) take_steps();
  }
  notify(&Callback::on_end);
  if (step_ < plan_.steps) log_once(job_, "Stopping early: " + *reason_to_end_);
}

void Loop::take_steps() {
  const auto until = [&](std::int64_t interval) { return interval - step_ % interval; };
  const std::int64_t count = std::min(
      {trainable_.steps_per_call(), plan_.steps - step_, until(plan_.validate_every), until(plan_.checkpoint_every)});
  is_first_step_ = false;
  for (Metrics& metrics : trainable_.take_steps(step_, count)) {
    ++step_;
    row_.number = plan_.validates_first ? step_ - 1 : step_;
    row_.training = std::move(metrics);
    notify(&Callback::after_training);
    if (!plan_.validates_first && (step_ % plan_.validate_every == 0 || step_ == plan_.steps)) validate();
    notify(&Callback::after_step);
    row_ = {};
  }
}

bool Loop::validates_next() const {
  return plan_.validates_first && (is_first_step_ || step_ % plan_.validate_every == 0);
}

void Loop::validate() {
  row_.number = step_;
  notify(&Callback::before_validation);
  row_.validation = trainable_.validate(step_);
  notify(&Callback::after_validation);
}

void Loop::interrupt(std::string_view line) {
  notify(&Callback::on_interrupt);
  log_once(job_, line);
  job_.stop();
}

void Loop::notify(void (Callback::*event)(Loop&)) {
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
