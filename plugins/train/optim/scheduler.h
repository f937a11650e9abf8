#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include <ladon/job.h>
#include <ladon/torch/safetensors.h>
#include <ladon/train/schedule.h>

#include "plugins/train/loop/monitor.h"

namespace ladon::train {

/// Sets the learning rate, as the classes of torch.optim.lr_scheduler do. Unlike a Schedule it may follow validations.
/// It keeps no rate, so a rate that is changed when a run is resumed takes effect.
class Scheduler {
 public:
  /// How far training is before the step whose rate is asked for.
  struct Position {
    std::int64_t step = 0;
    std::int64_t total_steps = 0;
    std::int64_t epoch = 0;
  };

  struct Validations {
    bool have_metrics = false;
    std::optional<Monitor> monitor;
  };

  virtual ~Scheduler() = default;

  /// Called once before training. Throws Error if the run's validations do not suit.
  virtual void start(const Validations&) {}
  /// `base` is the optimiser's own rate.
  virtual double rate(double base, const Position& position) const = 0;
  /// The rate that it uses in place of any optimiser's own, if it has one.
  virtual std::optional<double> own_rate() const { return std::nullopt; }
  /// Whether the rate changes only when an epoch ends.
  virtual bool counts_epochs() const { return false; }
  virtual bool sets_momentum() const { return false; }
  /// Asked only if it sets the momentum.
  virtual double momentum(const Position&) const { return 0; }
  /// Gets the metrics of each validation that follows a step.
  virtual void observe(const Metrics& /*validation*/) {}

  virtual Tensors state() const { return {}; }
  /// The state may be empty or another scheduler's, if the run's config was changed.
  virtual void restore(const Tensors&) {}
};

/// What a config's `schedule` may name. The factories accept `_partial_`.
using ScheduleChoice = std::variant<std::shared_ptr<Schedule>, Factory<Schedule>, Factory<Scheduler>>;

/// A constant rate for a null choice.
std::shared_ptr<Scheduler> build_scheduler(const ScheduleChoice& choice);
/// That of the config's `schedule`, which may be absent.
std::shared_ptr<Scheduler> build_scheduler(Job& job);

}  // namespace ladon::train
