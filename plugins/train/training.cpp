#include "plugins/train/training.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/format.h>

#include <ladon/log.h>
#include <ladon/progress.h>

#include "plugins/train/sampler.h"

namespace ladon::train {
namespace {

// With the tensors, this is all that the next step reads. The schedule is a function of the step, the batch one of the
// seed and the examples seen, and each rank's random numbers are one of the seed, the step and its place in the batch.
struct State {
  std::int64_t step = 0;
  std::int64_t examples_seen = 0;
  std::uint64_t seed = 0;
  std::string data;  // Its fingerprint.
  std::optional<std::int64_t> best_step;
  double best_loss = 0;
  double loss_to_beat = 0;  // Of the last validation that improved by enough.
  std::int64_t misses = 0;  // Validations since that one.
  Metrics latest;           // Of the last step and the last validation.
};

void describe(Fields& field, State& state) {
  field("step", state.step);
  field("examples_seen", state.examples_seen);
  field("seed", state.seed);
  field.idle("name", "the label is for people");
  field("data", state.data);
  field("best_step", state.best_step);
  field("best_loss", state.best_loss);
  field("loss_to_beat", state.loss_to_beat);
  field("misses", state.misses);
  field("latest", state.latest);
}

std::int64_t count_steps(const Settings& settings, const DataInfo& data) {
  if (!settings.max_epochs) return *settings.max_steps;
  const double examples = *settings.max_epochs * static_cast<double>(data.size(Split::train));
  const auto steps = static_cast<std::int64_t>(std::ceil(examples / static_cast<double>(settings.batch_size)));
  return std::min(steps, settings.max_steps.value_or(steps));
}

// All ranks get the same numbers, so each reaches the same decisions by itself.
class Training {
 public:
  Training(Job& job, const Settings& settings, Learner& learner)
      : job_(job),
        settings_(settings),
        learner_(learner),
        name_(settings.name),
        checkpoints_(job.output_dir(), job.group()),
        sampler_(learner.data().size(Split::train), settings.shuffle ? std::optional(learner.seed()) : std::nullopt),
        steps_(count_steps(settings, learner.data())) {}

  Metrics run() {
    check_data();
    announce();
    start();
    if (job_.rank() == 0) {
      progress_.emplace(name_.label.empty() ? "Training" : name_.label, steps_, Progress::Unit::items, state_.step);
    }
    while (state_.step < steps_ && !is_out_of_patience()) {
      if (is_time_to_ask() && job_.should_stop()) stop();
      advance();
    }
    save();
    progress_.reset();
    if (state_.step < steps_)
      say(fmt::format("Stopping early: {} validations in a row did not improve", state_.misses));
    return conclude();
  }

 private:
  void check_data() const {
    if (learner_.data().size(Split::train) == 0) throw job_.config()["data"].error("there are no examples to train on");
    if (settings_.patience && learner_.data().size(Split::validation) == 0) {
      throw job_.config()["trainer.patience"].error("stopping early needs examples to validate on, and there are none");
    }
  }

  void announce() {
    const DataInfo& data = learner_.data();
    say(fmt::format("Training {}with the seed {}: {} weights, {} steps of {} examples",
                    name_.label.empty() ? "" : name_.label + " ", learner_.seed(), learner_.count_weights(), steps_,
                    settings_.batch_size));
    say(fmt::format("Examples: {} to train on, {} to validate on, {} to test on", data.size(Split::train),
                    data.size(Split::validation), data.size(Split::test)));
  }

  void start() {
    if (const std::optional<Checkpoint> last = checkpoints_.recover_last()) {
      learner_.load_all(*last);
      learner_.warn_of_other_origin(*last);
      state_ = last->state().as<State>();
      saved_step_ = state_.step;
      name_last();  // The job may have died before it did.
      say(fmt::format("Continuing after step {}", state_.step));
      const bool has_other_data = state_.data != learner_.data().fingerprint;
      if (has_other_data && job_.rank() == 0) log::warn("The data has changed since the checkpoint");
      if (state_.best_step && (has_other_data || job_.config_changed())) validate_best_again(*last);
    } else {
      learner_.load_first_weights();
    }
    state_.seed = learner_.seed();
    state_.data = learner_.data().fingerprint;
  }

  // Later losses can be compared only with one that was measured as they will be.
  void validate_best_again(const Checkpoint& last) {
    const std::int64_t step = load_best();
    const Metrics metrics = learner_.evaluate(Split::validation);
    learner_.load_all(last);
    if (metrics.empty()) {
      state_.best_step.reset();
      state_.misses = 0;
    } else if (const double loss = metrics.at("validation_loss"); loss != state_.best_loss) {
      say(fmt::format("The best weights, of step {}, now validate at {:.4g}", step, loss));
      state_.best_step = step;
      state_.best_loss = state_.loss_to_beat = loss;
      state_.misses = 0;
      name_last();
    }
  }

  bool is_out_of_patience() const { return settings_.patience && state_.misses >= *settings_.patience; }

  // Asking whether to stop takes a collective, which costs as much as a small model's step. So the ranks agree on a
  // number of steps that take about a tenth of a second, and ask again after those, or after a validation or
  // a checkpoint, which may take any time.
  bool is_time_to_ask() {
    constexpr std::chrono::duration<double> pause(0.1);
    constexpr double most_steps = 100;
    const bool had_pause = state_.step % settings_.validate_every == 0 || state_.step % settings_.checkpoint_every == 0;
    if (state_.step < next_question_ && !had_pause) return false;
    const auto now = std::chrono::steady_clock::now();
    double steps = 1;
    if (last_question_) {
      const auto [step, time] = *last_question_;
      steps = static_cast<double>(state_.step - step) * (pause / (now - time));
    }
    next_question_ = state_.step - job_.group().largest(-static_cast<int>(std::clamp(steps, 1.0, most_steps)));
    last_question_ = {state_.step, now};
    return true;
  }

  [[noreturn]] void stop() {
    save();
    say(fmt::format("Stopping after step {}", state_.step));
    job_.stop();
  }

  // Takes as many steps as the engine wants, but none past the next validation or checkpoint.
  void advance() {
    const auto until = [&](std::int64_t interval) { return interval - state_.step % interval; };
    const std::vector<Step> steps =
        plan(std::min({learner_.engine().steps_per_call(), steps_ - state_.step, until(settings_.validate_every),
                       until(settings_.checkpoint_every)}));
    const std::vector<Metrics> results = learner_.engine().train(steps);
    for (std::size_t i = 0; i < steps.size(); ++i) record(steps[i], results[i]);
    if (state_.best_step == state_.step || state_.step % settings_.checkpoint_every == 0) save();
  }

  std::vector<Step> plan(std::int64_t count) {
    std::vector<Step> steps;
    for (std::int64_t i = 0; i < count; ++i) {
      steps.push_back({state_.step + i + 1, learner_.rate(state_.step + i, steps_),
                       sampler_.take(state_.examples_seen + i * settings_.batch_size, settings_.batch_size)});
    }
    return steps;
  }

  void record(const Step& step, Metrics row) {
    require_finite(step.number, row);
    state_.step = step.number;
    state_.examples_seen += settings_.batch_size;
    const double loss = row.at("loss");
    row["lr"] = step.rate;
    row["epoch"] = static_cast<double>(state_.examples_seen) / static_cast<double>(learner_.data().size(Split::train));
    if (progress_) progress_->update(static_cast<std::uint64_t>(state_.step), fmt::format("loss {:.4g}", loss));

    const bool validates = state_.step % settings_.validate_every == 0 || state_.step == steps_;
    if (validates) row.merge(validate(loss));
    if (validates || (!name_.is_quiet && state_.step % settings_.log_every == 0)) job_.log_metrics(state_.step, row);
    row.merge(state_.latest);
    state_.latest = std::move(row);
  }

  // Such weights must never replace a checkpoint.
  void require_finite(std::int64_t step, const Metrics& metrics) const {
    for (const char* name : {"loss", "gradient_norm", "validation_loss"}) {
      if (!metrics.contains(name) || std::isfinite(metrics.at(name))) continue;
      throw Error(Diagnostic{
          .message = fmt::format("training has diverged: at step {} the {} is {}", step, name, metrics.at(name)),
          .notes = {"lower optimizer.lr, or set clip_norm",
                    saved_step_ ? fmt::format("checkpoints/last holds step {}", *saved_step_) : ""}});
    }
  }

  Metrics validate(double training_loss) {
    if (progress_) progress_->hide();
    Metrics metrics = learner_.evaluate(Split::validation);
    require_finite(state_.step, metrics);
    if (!metrics.empty()) judge(metrics.at("validation_loss"));
    Metrics shown = metrics;
    shown["loss"] = training_loss;
    say(fmt::format("Step {}: {}{}", state_.step, spell(shown), state_.best_step == state_.step ? " (best)" : ""));
    return metrics;
  }

  void judge(double loss) {
    const bool is_enough = !state_.best_step || loss < state_.loss_to_beat - settings_.min_improvement;
    state_.misses = is_enough ? 0 : state_.misses + 1;
    if (is_enough) state_.loss_to_beat = loss;
    if (state_.best_step && loss >= state_.best_loss) return;
    state_.best_step = state_.step;
    state_.best_loss = loss;
  }

  void save() {
    if (saved_step_ == state_.step) return;
    Metrics& latest = state_.latest;
    std::erase_if(latest, [](const auto& entry) { return !std::isfinite(entry.second); });  // JSON has no such numbers.
    Map stored = Codec<State>::write(state_).map();
    stored.set("name", name_.label);
    learner_.save(checkpoints_, stored);
    saved_step_ = state_.step;
    name_last();
  }

  // Every other checkpoint is a further name of one that was `last`, so none is ever ahead of the run.
  void name_last() {
    if (state_.best_step == state_.step) checkpoints_.keep_last_as("best");
    if (state_.step > 0 && state_.step % settings_.checkpoint_every == 0 && settings_.keep_checkpoints != 0U) {
      checkpoints_.keep_last_as(fmt::format("step_{}", state_.step));
    }
    if (settings_.keep_checkpoints) checkpoints_.prune(*settings_.keep_checkpoints);
  }

  Metrics conclude() {
    Metrics result = state_.latest;
    result["steps"] = static_cast<double>(state_.step);
    if (state_.best_step) {
      result["best_step"] = static_cast<double>(*state_.best_step);
      result["best_validation_loss"] = state_.best_loss;
    }
    if (learner_.data().size(Split::test) == 0 || !settings_.checkpoint) return result;

    const std::int64_t tested = settings_.checkpoint == "best" ? load_best() : state_.step;
    result["test_step"] = static_cast<double>(tested);
    Metrics test = learner_.evaluate(Split::test);
    say(fmt::format("Test of step {}: {}", tested, spell(test)));
    result.merge(test);
    return result;
  }

  // Returns the step of the weights that the learner then has.
  std::int64_t load_best() {
    if (state_.best_step.value_or(state_.step) == state_.step) return state_.step;
    try {
      const Checkpoint best = checkpoints_.open(checkpoints_.folder("best"));
      learner_.load_weights(best);
      return best.state().get<std::int64_t>("step");
    } catch (const DamagedCheckpoint& damage) {
      if (job_.rank() == 0) log::warn(damage.diagnostic().message + "; taking the last weights instead");
      return state_.step;
    }
  }

  void say(std::string_view line) {
    if (progress_) progress_->hide();
    report(job_, line);
  }

  Job& job_;
  const Settings& settings_;
  Learner& learner_;
  RunName name_;
  RunCheckpoints checkpoints_;
  Sampler sampler_;
  std::int64_t steps_;
  State state_;
  std::optional<std::int64_t> saved_step_;
  std::int64_t next_question_ = 0;
  std::optional<std::pair<std::int64_t, std::chrono::steady_clock::time_point>> last_question_;  // Its step and time.
  std::optional<Progress> progress_;                                                             // In rank 0.
};

}  // namespace

Metrics run_training(Job& job, const Settings& settings, Learner& learner) {
  return Training(job, settings, learner).run();
}

}  // namespace ladon::train
