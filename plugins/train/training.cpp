#include "plugins/train/training.h"

#include <malloc.h>

#include <cstdlib>
#include <cstring>

#include <fmt/format.h>

#include <ladon/torch/run_checkpoints.h>
#include <ladon/train/dataset.h>

#include "plugins/train/callbacks/callbacks.h"
#include "plugins/train/declare_checkpoint.h"
#include "plugins/train/messages.h"

namespace ladon::train {
namespace {

bool has_validations(const Settings& settings, const Learner& learner) {
  return learner.data().size(Split::validation) > 0 || !settings.monitored().value_or(Monitor()).is_default();
}

void check_data(const Job& job, const Settings& settings, const Learner& learner) {
  if (learner.epoch_size() == 0) throw job.config()["data"].error("there are no examples to train on");
  if (settings.patience && !has_validations(settings, learner)) {
    throw job.config()["trainer.patience"].error("stopping early needs examples to validate on, and there are none");
  }
}

void announce(const Job& job, const Settings& settings, const Learner& learner, const std::string& label) {
  const DataInfo& data = learner.data();
  log_once(job, fmt::format("Training {}with the seed {}: {} weights, {} steps of {} examples",
                            label.empty() ? "" : label + " ", learner.seed(), learner.count_weights(),
                            learner.total_steps(), settings.batch_size));
  if (const std::int64_t frozen = learner.count_frozen_weights(); frozen > 0) {
    log_once(job, fmt::format("Weights: {} are trained, and {} frozen", learner.count_weights() - frozen, frozen));
  }
  const auto count = [](std::int64_t size) {
    return size == Dataset::unknown_size ? "an unknown number" : std::to_string(size);
  };
  log_once(job, fmt::format("Examples: {} to train on, {} to validate on, {} to test on",
                            count(learner.epoch_size().value_or(Dataset::unknown_size)),
                            count(data.size(Split::validation)), count(data.size(Split::test))));
  if (data.task != Task::next_token && data.inputs > 0) {
    log_once(job, fmt::format("The network needs {} input{} and {} output{}{}", data.inputs,
                              data.inputs == 1 ? "" : "s", data.outputs, data.outputs == 1 ? "" : "s",
                              data.task == Task::classification ? ", one for each class" : ""));
  }
  if (!learner.device().is_cpu() && !job.deterministic()) {
    log_once(job, fmt::format("On {}, a run repeats and resumes exactly only with +deterministic_behavior=true",
                              learner.device().str()));
  }
}

// Each step frees its activations, and the next needs as many. glibc would return them to the system in between, and
// every page would fault again. Blocks above 32 MiB are still returned, and a user's own tuning of malloc stands.
void keep_freed_memory() {
#ifdef __GLIBC__
  const char* tunables = std::getenv("GLIBC_TUNABLES");
  if (tunables != nullptr && std::strstr(tunables, "glibc.malloc.") != nullptr) return;
  for (const char* variable : {"MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"}) {
    if (std::getenv(variable) != nullptr) return;
  }
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

std::optional<WeightsOrigin> find_weights_to_train(const Job& job, const Settings& settings) {
  const RunCheckpoints checkpoints(job.output_dir(), job.group());
  if (const std::optional<Checkpoint> last = checkpoints.recover_last()) return WeightsOrigin{last->folder()};
  return origin_of_first_weights(settings);
}

// The loop's own callbacks start afresh, since the other run's best weights are not among this run's checkpoints.
void fork_run(Loop& loop, const Settings& settings, ModelTrainer& trainer) {
  const Job& job = loop.job();
  const Learner& learner = trainer.learner();
  const Checkpoint source = loop.checkpoints().open(*settings.fork_from);
  const Config& state = source.state();
  if (!state.contains("seed")) {
    throw Error(Diagnostic{.message = fmt::format("{} holds no state of a training run", source.folder().string()),
                           .notes = {"init_from starts from weights alone"}});
  }
  const auto step = state.get<std::int64_t>("step");
  if (step >= learner.total_steps()) {
    throw Error(Diagnostic{.message = fmt::format("the checkpoint is of step {}, and this run ends at step {}", step,
                                                  learner.total_steps()),
                           .notes = {"max_steps and max_epochs count the other run's steps too"}});
  }
  declare_checkpoint(job, source.folder());
  trainer.fork_from(source);
  loop.start_after(step);
  learner.warn_of_other_origin(source);
  log_once(job, fmt::format("Continuing after step {} of {}", step, source.folder().string()));
  if (learner.has_other_data_than(source)) warn_once(job, "The data has changed since the checkpoint");
  if (settings.init_from && !settings.lora.r) log_once(job, "The checkpoint's weights take the place of init_from's");
}

void resume_or_start(Loop& loop, const Settings& settings, ModelTrainer& trainer, Best& best) {
  const Job& job = loop.job();
  Learner& learner = trainer.learner();
  const std::optional<Checkpoint> last = loop.resume();
  if (!last && !settings.fork_from) return learner.load_first_weights();
  if (!last) return blame(job.config()["trainer.fork_from"], [&] { fork_run(loop, settings, trainer); });
  learner.warn_of_other_origin(*last);
  log_once(job, fmt::format("Continuing after step {}", loop.step()));
  const bool has_other_data = learner.has_other_data_than(*last);
  if (has_other_data) warn_once(job, "The data has changed since the checkpoint");
  const bool validates_otherwise = has_other_data || job.config_changed() || learner.has_other_sample_than(*last);
  if (best.validation() && validates_otherwise) best.validate_again(loop);
  if (const auto& again = best.validation(); again && best.has_changed()) {
    log_once(job, fmt::format("The best weights, of step {}, now validate at {:.4g}", again->step,
                              settings.monitored()->value_in(again->metrics)));
  }
}

}  // namespace

std::optional<WeightsOrigin> origin_of_first_weights(const Settings& settings) {
  if (settings.fork_from) return WeightsOrigin{*settings.fork_from};
  if (settings.init_from) return WeightsOrigin{*settings.init_from, /*is_same_run=*/false};
  return std::nullopt;
}

Metrics run_training(Job& job, const Settings& settings) {
  ModelTrainer trainer(job, settings, [&] { return find_weights_to_train(job, settings); });
  Learner& learner = trainer.learner();
  const RunName name(settings.name);
  check_data(job, settings, learner);
  learner.start_schedulers({has_validations(settings, learner), settings.monitored()});
  announce(job, settings, learner, name.label);

  Metrics result;
  const auto best = std::make_shared<Best>(settings.monitored());
  Patience patience{.min_improvement = settings.min_improvement};
  if (settings.patience) patience.allowed_misses = *settings.patience - 1;
  Loop loop(job, {learner.total_steps(), settings.validate_every, settings.checkpoint_every, settings.validate_first},
            trainer,
            {stop_on_divergence(), best, stop_without_improvement(*best, patience),
             log_metrics(*best, name.is_quiet ? std::nullopt : std::optional(settings.log_every)),
             keep_latest_metrics(result), write_checkpoints(*best, settings.keep_checkpoints),
             show_progress(name.label), stop_on_signal("Stopping after step")});
  resume_or_start(loop, settings, trainer, *best);
  keep_freed_memory();
  trainer.start_training();
  loop.run();

  result["steps"] = static_cast<double>(loop.step());
  if (const std::optional<Validation>& validation = best->validation()) {
    result["best_step"] = static_cast<double>(validation->step);
    result["best_" + *settings.monitor] = settings.monitored()->value_in(validation->metrics);
  }
  trainer.end_training(result);
  const bool tests = learner.data().size(Split::test) > 0 && settings.checkpoint;
  if (!tests && !settings.lora.merge) return result;

  const std::int64_t tested_step = settings.checkpoint == "best" ? best->load_weights(loop) : loop.step();
  if (settings.lora.merge) learner.write_merged(tested_step);
  if (!tests) return result;
  result["test_step"] = static_cast<double>(tested_step);
  Metrics test = trainer.evaluate(Split::test);
  log_once(job, fmt::format("Test of step {}: {}", tested_step, format_metrics(test)));
  result.merge(test);
  return result;
}

}  // namespace ladon::train
