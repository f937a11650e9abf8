#include "plugins/train/model_trainer.h"

#include <utility>

#include <fmt/format.h>

#include "core/text/text.h"
#include "plugins/train/failures.h"
#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"
#include "plugins/train/seeding.h"
#include "plugins/train/split_name.h"

namespace ladon::train {
namespace {

std::unique_ptr<Learner> make_learner(Job& job, const Settings& settings, FindWeights find_weights) {
  require_target<Model>(job.config()["network"]);
  const bool is_module = job.get<std::variant<Factory<Model>, Factory<Network>>>("network").index() == 1;
  return (is_module ? make_module_learner : make_layer_learner)(job, settings, std::move(find_weights));
}

}  // namespace

ModelTrainer::ModelTrainer(Job& job, const Settings& settings, FindWeights find_weights)
    : job_(job), settings_(settings), learner_(make_learner(job, settings, std::move(find_weights))) {
  seed_generators(learner_->device(), mix(learner_->seed(), RandomUse::hook));
  for (const auto& [name, node] : named_entries(job, "callbacks")) {
    callbacks_.push_back({"callback_" + name, node, job.instantiate<TrainingCallback>(node)});
  }
}

void ModelTrainer::notify(void (TrainingCallback::*hook)(Trainer&), const char* name) {
  for (const NamedCallback& each : callbacks_) {
    const std::uint64_t seed =
        mix(learner_->seed(), RandomUse::hook, step_, text::stable_hash(name), text::stable_hash(each.part));
    seed_generators(learner_->device(), seed);
    const auto occasion = [&] { return fmt::format("in {} after step {}", name, step_); };
    blame_failure(each.node, occasion, [&] { (*each.callback.*hook)(*this); });
  }
}

void ModelTrainer::log(const std::string& name, double value) {
  if (name.empty() || name == "step") throw Error(fmt::format("cannot log '{}': choose another name", name));
  logged_.add(name, value, 1);
}

void ModelTrainer::stop(std::string reason) { wish_to_stop_ = reason.empty() ? "a callback asked" : std::move(reason); }

Metrics ModelTrainer::conclude(const std::string& prefix) {
  Group& group = job_.group();
  const bool has_news = !logged_.empty() || !wish_to_stop_.empty();
  const bool may_have_news = !callbacks_.empty() || !learner_->epoch_size();  // Renewed data gets the Trainer too.
  if (may_have_news && group.largest(has_news ? 1 : 0) > 0) {
    for (const auto& [name, value] : std::exchange(logged_, {}).means(group)) {
      if (metrics_.emplace(prefix + name, value).second) continue;
      throw Error(fmt::format("a callback logs '{}{}', which the trainer already reports", prefix, name));
    }
    for (std::string& reason : group.all_gather(std::exchange(wish_to_stop_, {}))) {
      if (!reason_to_stop_ && !reason.empty()) reason_to_stop_ = std::move(reason);
    }
  }
  return std::exchange(metrics_, {});
}

void ModelTrainer::start_training() {
  notify(&TrainingCallback::on_train_start, "on_train_start");
  for (const auto& [name, value] : conclude()) {
    throw Error(fmt::format("a callback logs '{}' in on_train_start, where there is no step to log it with", name));
  }
}

void ModelTrainer::end_training(Metrics& results) {
  if (reason_to_stop_) log_once(job_, "Stopping early: " + *reason_to_stop_);
  metrics_ = results;
  notify(&TrainingCallback::on_train_end, "on_train_end");
  results = conclude();
}

bool ModelTrainer::has_ended() const {
  const bool ends_by_epochs = settings_.max_epochs && !learner_->epoch_size();
  return reason_to_stop_ || (ends_by_epochs && epochs().now >= *settings_.max_epochs);
}

std::vector<Metrics> ModelTrainer::take_steps(std::int64_t done, std::int64_t count) {
  step_ = done;
  if (done == 0 || epochs().has_just_ended_one()) {
    notify(&TrainingCallback::on_epoch_start, "on_epoch_start");
    learner_->start_epoch(*this);
  }
  notify(&TrainingCallback::on_step_start, "on_step_start");
  std::vector<Metrics> results = learner_->take_steps(done, count);
  step_ += count;
  metrics_ = results.back();
  notify(&TrainingCallback::on_step_end, "on_step_end");
  if (epochs().has_just_ended_one()) notify(&TrainingCallback::on_epoch_end, "on_epoch_end");
  losses_ = results.back() = conclude();
  std::erase_if(losses_, [](const auto& metric) { return !metric.first.ends_with("loss"); });
  return results;
}

Metrics ModelTrainer::evaluate(Split split) {
  const bool is_test = split == Split::test;
  is_test ? notify(&TrainingCallback::on_test_start, "on_test_start")
          : notify(&TrainingCallback::on_validation_start, "on_validation_start");
  metrics_ = learner_->evaluate(split);
  is_test ? notify(&TrainingCallback::on_test_end, "on_test_end")
          : notify(&TrainingCallback::on_validation_end, "on_validation_end");
  return conclude(fmt::format("{}_", name_of(split)));
}

Validation ModelTrainer::validate(std::int64_t step) {
  Validation validation = validate_again(step);
  if (step > first_step_ && !validation.metrics.empty()) learner_->observe(validation.metrics);
  return validation;
}

Validation ModelTrainer::validate_again(std::int64_t step) {
  step_ = step;
  const Metrics metrics = evaluate(Split::validation);
  Metrics shown = metrics;
  shown.insert(losses_.begin(), losses_.end());
  return {.step = step, .metrics = metrics, .summary = fmt::format("Step {}: {}", step, format_metrics(shown))};
}

void ModelTrainer::save(CheckpointDraft& draft) {
  learner_->save(draft);
  if (reason_to_stop_) draft.state.set("stopped", *reason_to_stop_);
  for (const NamedCallback& each : callbacks_) {
    blame_failure(
        each.node, [] { return "in saving its state"; },
        [&] {
          if (const Tensors state = each.callback->state(); !state.empty()) draft.parts[each.part] = state;
        });
  }
}

void ModelTrainer::load(const Checkpoint& checkpoint) {
  learner_->load(checkpoint);
  load_callbacks(checkpoint);
  // A changed config may have been meant to let the run go on.
  reason_to_stop_.reset();
  if (!job_.config_changed() && checkpoint.state().contains("stopped")) {
    reason_to_stop_ = checkpoint.state()["stopped"].written().string();
  }
}

void ModelTrainer::fork_from(const Checkpoint& checkpoint) {
  load(checkpoint);
  reason_to_stop_.reset();
  first_step_ = step_;
}

void ModelTrainer::load_weights(const Checkpoint& checkpoint) {
  learner_->load_weights(checkpoint);
  load_callbacks(checkpoint);
}

void ModelTrainer::load_callbacks(const Checkpoint& checkpoint) {
  step_ = checkpoint.state().get<std::int64_t>("step", 0);
  for (NamedCallback& each : callbacks_) {
    if (checkpoint.has(each.part)) {
      const auto occasion = [&] { return "in restoring " + checkpoint.file(each.part).string(); };
      blame_failure(each.node, occasion, [&] { each.callback->restore(checkpoint.read(each.part)); });
    } else if (!each.callback->state().empty()) {
      each.callback = job_.instantiate<TrainingCallback>(each.node);  // Its state belongs to other weights.
    }
  }
}

std::string format_metrics(const Metrics& metrics) {
  std::string text;
  for (const auto& [name, value] : metrics) text += fmt::format("{}{} {:.4g}", text.empty() ? "" : ", ", name, value);
  return text;
}

}  // namespace ladon::train
