#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/format.h>

#include "plugins/train/callbacks/callbacks.h"
#include "plugins/train/loop/draft.h"

namespace ladon::train {
namespace {

class EarlyStopping final : public LoopCallback {
 public:
  EarlyStopping(const Best& best, Patience patience) : best_(best), patience_(std::move(patience)) {}

  void on_start(Loop& loop) override {
    if (patience_.min_improvement && best_.has_changed()) {  // The loss to beat was measured in another way.
      loss_to_beat_ = best_.validation() ? std::optional(best_.loss(*best_.validation())) : std::nullopt;
      misses_ = 0;
    }
    if (!loop.validates_next()) end_if_out_of_patience(loop);
  }

  void after_validation(Loop& loop) override {
    if (!best_.can_rate(*loop.row().validation)) return;
    const double loss = best_.loss(*loop.row().validation);
    const bool has_improved = patience_.min_improvement
                                  ? !loss_to_beat_ || loss < *loss_to_beat_ - *patience_.min_improvement
                                  : best_.has_changed();
    if (has_improved) loss_to_beat_ = loss;
    misses_ = has_improved ? 0 : misses_ + 1;
    end_if_out_of_patience(loop);
  }

  void save(CheckpointDraft& draft) override {
    if (patience_.min_improvement) draft.state.set("loss_to_beat", loss_to_beat_.value_or(0));
    draft.state.set("misses", misses_);
  }

  void load(const Checkpoint& checkpoint) override {
    if (patience_.min_improvement && best_.validation()) loss_to_beat_ = checkpoint.state().get<double>("loss_to_beat");
    misses_ = checkpoint.state().get<std::int64_t>("misses");
  }

 private:
  void end_if_out_of_patience(Loop& loop) const {
    if (!patience_.allowed_misses || misses_ <= *patience_.allowed_misses) return;
    loop.end_early(fmt::format("{} validations in a row {}", misses_, patience_.complaint));
  }

  const Best& best_;
  Patience patience_;
  std::optional<double> loss_to_beat_;  // The loss of the last validation that improved.
  std::int64_t misses_ = 0;             // The validations since that one.
};

int smallest_over_ranks(Group& group, int number) { return -group.largest(-number); }

// Polling for a signal takes a collective, which costs as much as a step of a small model. So the ranks agree on how
// many steps take about a tenth of a second, and poll again after those. They also poll after each validation and
// checkpoint, since those can take any time.
class SignalPolling final : public LoopCallback {
 public:
  explicit SignalPolling(std::string message) : message_(std::move(message)) {}

  void before_steps(Loop& loop) override {
    const std::int64_t step = loop.step();
    const bool has_paused =
        loop.has_reached(loop.plan().validate_every) || loop.has_reached(loop.plan().checkpoint_every);
    if (step < next_poll_ && !has_paused) return;
    next_poll_ = step + smallest_over_ranks(loop.job().group(), steps_until_next_poll(step));
    if (loop.job().should_stop()) loop.interrupt(fmt::format("{} {}", message_, step));
  }

 private:
  using Clock = std::chrono::steady_clock;

  int steps_until_next_poll(std::int64_t step) {
    constexpr std::chrono::duration<double> interval(0.1);
    constexpr double most_steps = 100;
    const Clock::time_point now = Clock::now();
    const double steps =
        last_poll_ ? static_cast<double>(step - *last_poll_) * (interval / (now - last_poll_time_)) : 1;
    last_poll_ = step;
    last_poll_time_ = now;
    return static_cast<int>(std::clamp(steps, 1.0, most_steps));
  }

  std::string message_;
  std::int64_t next_poll_ = 0;
  std::optional<std::int64_t> last_poll_;
  Clock::time_point last_poll_time_;
};

class DivergenceCheck final : public LoopCallback {
 public:
  void after_training(Loop& loop) override { require_finite(loop, loop.row().training); }
  void after_validation(Loop& loop) override { require_finite(loop, loop.row().validation->metrics); }

 private:
  static void require_finite(const Loop& loop, const Metrics& metrics) {
    for (const char* ending : {"loss", "gradient_norm"}) {
      const auto found = std::ranges::find_if(
          metrics, [&](const auto& metric) { return metric.first.ends_with(ending) && !std::isfinite(metric.second); });
      if (found == metrics.end()) continue;
      const auto& [name, value] = *found;
      throw Error(Diagnostic{
          .message = fmt::format("training has diverged: at step {} the {} is {}", loop.step(), name, value),
          .notes = {"lower optimizer.lr, or set clip_norm",
                    loop.saved_step() ? fmt::format("checkpoints/last holds step {}", *loop.saved_step()) : ""}});
    }
  }
};

}  // namespace

std::shared_ptr<LoopCallback> stop_without_improvement(const Best& best, Patience patience) {
  return std::make_shared<EarlyStopping>(best, std::move(patience));
}

std::shared_ptr<LoopCallback> stop_on_signal(std::string message) {
  return std::make_shared<SignalPolling>(std::move(message));
}

std::shared_ptr<LoopCallback> stop_on_divergence() { return std::make_shared<DivergenceCheck>(); }

}  // namespace ladon::train
