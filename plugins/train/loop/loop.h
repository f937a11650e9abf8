#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/job.h>

#include "plugins/train/loop/interval.h"

namespace ladon {
class Checkpoint;
class RunCheckpoints;
}  // namespace ladon

namespace ladon::train {

class Loop;
struct CheckpointDraft;  // In draft.h, since it needs libtorch.

/// A part of a run that saves its state in each checkpoint, under names that no other part uses.
class Stateful {
 public:
  virtual ~Stateful() = default;

  /// Every rank calls this, and rank 0's draft is written.
  virtual void save(CheckpointDraft&) {}
  virtual void load(const Checkpoint&) {}
};

/// How the weights did on the validation data.
struct Validation {
  std::int64_t step = 0;  ///< How many steps had trained them.
  Metrics metrics;        ///< Empty if there is no validation data.
  Metrics details;        ///< Further numbers to compare validations by. They are not logged.
  std::string summary;    ///< A line for the log.
};

/// How many passes over the training data were done before the latest step, and are done now.
struct Epochs {
  /// For epochs of `size` examples.
  static Epochs after(std::int64_t examples, std::int64_t batch_size, std::int64_t size);

  std::int64_t done() const { return static_cast<std::int64_t>(now); }
  /// Whether the latest step completed an epoch whose number is a multiple of `every`.
  bool has_just_ended_one(std::int64_t every = 1) const {
    return done() / every > static_cast<std::int64_t>(before) / every;
  }

  double before = 0;
  double now = 0;
};

/// What the loop trains.
class Trainable : public Stateful {
 public:
  /// The most steps that `take_steps` should be asked for at once.
  virtual std::int64_t steps_per_call() const { return 1; }
  /// Takes `count` steps after the `done` earlier ones, and returns the metrics that each one reports.
  virtual std::vector<Metrics> take_steps(std::int64_t done, std::int64_t count) = 0;
  virtual Validation validate(std::int64_t step) = 0;
  virtual Epochs epochs() const { return {}; }
  /// Whether the latest step was the last, though the plan has more.
  virtual bool has_ended() const { return false; }

  /// Loads only what an evaluation needs. Training can go on only after another `load`.
  virtual void load_weights(const Checkpoint& checkpoint) = 0;
  /// Validates what `load_weights` loaded, and leaves no trace in the run.
  virtual Validation validate_again(std::int64_t step) { return validate(step); }
};

/// Code that the loop calls at fixed points. At each point the callbacks run in the order of the loop's list. A user's
/// callbacks are TrainingCallbacks, which the Trainable calls.
class LoopCallback : public Stateful {
 public:
  virtual void on_start(Loop&) {}
  /// Precedes each call of Trainable::take_steps, and the validation that may come first.
  virtual void before_steps(Loop&) {}
  /// The row has the step's metrics.
  virtual void after_training(Loop&) {}
  virtual void before_validation(Loop&) {}
  /// The row has the validation.
  virtual void after_validation(Loop&) {}
  /// The step and its validation, if it has one, are both done.
  virtual void after_step(Loop&) {}
  /// The last step is done, or a callback has ended training early.
  virtual void on_end(Loop&) {}
  /// The job is about to exit with its training unfinished.
  virtual void on_interrupt(Loop&) {}
};

/// The training loop of the apps `train` and `namm`. It counts steps and validates; callbacks do all the rest. Every
/// rank runs it and gets the same numbers, so the ranks reach the same decisions without a message.
class Loop {
 public:
  struct Plan {
    std::int64_t steps = 0;
    Interval validate_every = 1;
    /// No call of Trainable::take_steps goes past a multiple of this, so that a checkpoint can be written there.
    Interval checkpoint_every = 1;
    /// Whether a new run validates its first weights, in a row of their own with the number 0.
    bool validates_start = false;
    /// Normally steps are numbered from 1, a validation follows its step, and the last step has one. With this they are
    /// numbered from 0, a validation precedes its step, and a new run's first step has one.
    bool validates_first = false;
    std::string step_key = "step";  ///< The name of the count of steps in a checkpoint.
  };

  /// What the present step has given so far.
  struct Row {
    std::int64_t number = 0;
    Metrics training;
    std::optional<Validation> validation;
  };

  Loop(Job& job, Plan plan, Trainable& trainable, std::vector<std::shared_ptr<LoopCallback>> callbacks)
      : job_(job), plan_(std::move(plan)), trainable_(trainable), callbacks_(std::move(callbacks)) {}

  /// Loads the state of every part from checkpoints/last and returns that checkpoint, if the run has one.
  std::optional<Checkpoint> resume();
  /// Makes a new run count on from the steps of an earlier one.
  void start_after(std::int64_t steps) { step_ = steps; }
  void run();

  Job& job() const { return job_; }
  const Plan& plan() const { return plan_; }
  Trainable& trainable() const { return trainable_; }
  /// How many steps are done.
  std::int64_t step() const { return step_; }
  const Row& row() const { return row_; }
  /// Whether the latest step completed such an interval.
  bool has_reached(Interval interval) const;
  /// Whether a validation comes before the next step.
  bool validates_next() const;

  RunCheckpoints checkpoints() const;
  /// Writes the state of every part as checkpoints/NAME.
  void save(std::string_view name);
  /// The step that checkpoints/last holds.
  std::optional<std::int64_t> saved_step() const { return saved_step_; }

  /// The loop starts no further step, and logs the reason if steps were left.
  void end_early(std::string reason) { reason_to_end_ = std::move(reason); }
  /// Lets the callbacks save, logs the line, and calls Job::stop.
  [[noreturn]] void interrupt(std::string_view line);

 private:
  void notify(void (LoopCallback::*event)(Loop&));
  bool is_past_last_step() const { return step_ >= plan_.steps || trainable_.has_ended(); }
  void take_steps();
  void validate();
  void end_row();

  Job& job_;
  Plan plan_;
  Trainable& trainable_;
  std::vector<std::shared_ptr<LoopCallback>> callbacks_;
  std::int64_t step_ = 0;
  Row row_;
  bool is_first_step_ = true;  // Of the whole run, so never after resuming.
  std::optional<std::int64_t> saved_step_;
  std::optional<std::string> reason_to_end_;
};

}  // namespace ladon::train
