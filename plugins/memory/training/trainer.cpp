#include "plugins/memory/training/trainer.h"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <ladon/metrics_logger.h>

#include "plugins/memory/targets.h"
#include "plugins/memory/training/policy_evolution.h"
#include "plugins/train/callbacks/callbacks.h"
#include "plugins/train/declare_checkpoint.h"
#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"

namespace ladon::memory {
namespace {

// The best validation is the one with the highest penalized fitness.
class Fittest final : public train::Best {
 public:
  explicit Fittest(const PolicyEvolution& evolution) : evolution_(evolution) {}

  double loss(const train::Validation& validation) const override { return -evolution_.penalized(validation.details); }

  std::int64_t load_weights(train::Loop& loop) const override {
    const std::optional<Checkpoint> checkpoint = loop.checkpoints().find("best");
    if (!checkpoint) throw Error(fmt::format("{} has lost its checkpoints/best", loop.job().output_dir().string()));
    loop.trainable().load_weights(*checkpoint);
    return best_->step;
  }

  void save(train::CheckpointDraft& draft) override {
    const Metrics& rating = best_->details;
    draft.state.set("best",
                    Map{{"fitness", rating.at("fitness")}, {"iteration", best_->step}, {"loss", rating.at("loss")}});
  }

  void load(const Checkpoint& checkpoint) override {
    const Config saved = checkpoint.state()["best"];
    best_ = {.step = saved.get<std::int64_t>("iteration"), .details = saved.as<Metrics>()};
  }

 private:
  const PolicyEvolution& evolution_;
};

// A validation precedes its generation, so `best` is written within an iteration and cannot be a link to `last`.
class IterationCheckpoints final : public train::LoopCallback {
 public:
  IterationCheckpoints(const train::Best& best, const TrainerSettings& settings) : best_(best), settings_(settings) {}

  void after_validation(train::Loop& loop) override {
    if (best_.has_changed()) loop.save("best");
  }

  // `last` is written last, because a run that continues from it never returns to this iteration.
  void after_step(train::Loop& loop) override {
    const std::int64_t done = loop.row().number;
    const bool is_kept = settings_.keep_checkpoint_every && done > 0 && done % *settings_.keep_checkpoint_every == 0;
    if (is_kept) loop.save(fmt::format("iter_{}", done));
    is_saved_ = is_kept || settings_.always_save_checkpoint || done == settings_.max_iters;
    if (is_saved_) loop.save("last");
  }

  void on_interrupt(train::Loop& loop) override {
    if (!is_saved_) loop.save("last");
  }

 private:
  const train::Best& best_;
  const TrainerSettings& settings_;
  bool is_saved_ = true;  // Whether a restart would find all that has been done.
};

// Gives `use` the checkpoint that init_from names, and points any Error at that setting.
void with_init_from(const PolicyRunner& runner, const std::function<void(const Checkpoint&)>& use) {
  const Config& setting = *runner.settings.init_from;
  const RunCheckpoints checkpoints(runner.job.output_dir(), runner.job.group());
  train::declare_checkpoint(runner.job, setting.as<std::filesystem::path>());
  train::blame(setting, [&] { use(checkpoints.open(setting.as<std::filesystem::path>())); });
}

void start_later_stage(const PolicyRunner& runner, train::Loop& loop, PolicyEvolution& evolution) {
  with_init_from(runner, [&](const Checkpoint& checkpoint) {
    evolution.begin_stage(checkpoint);
    loop.start_after(checkpoint.state().get<std::int64_t>("iteration"));
    if (loop.step() <= runner.settings.max_iters) return;
    throw Error(Diagnostic{.message = fmt::format("the checkpoint continues at iteration {}, but max_iters is {}",
                                                  loop.step(), runner.settings.max_iters),
                           .notes = {"max_iters counts over all stages"}});
  });
  train::log_once(runner.job, fmt::format("Starting a new stage at iteration {}", loop.step()));
}

Metrics evolve_and_test(const PolicyRunner& runner, c10::Device device) {
  Job& job = runner.job;
  const TrainerSettings& settings = runner.settings;
  PolicyEvolution evolution(runner);
  const auto best = std::make_shared<Fittest>(evolution);
  train::Patience patience{.complaint = "brought no new best"};
  if (settings.early_stop_patience > 0) patience.allowed_misses = settings.early_stop_patience;
  const std::int64_t iterations = std::min(settings.max_iters, std::numeric_limits<std::int64_t>::max() - 1) + 1;
  train::Loop loop(
      job,
      {.steps = iterations, .validate_every = settings.eval_interval, .validates_first = true, .step_key = "iteration"},
      evolution,
      {best, train::stop_without_improvement(*best, patience), train::log_metrics(*best, 1),
       std::make_shared<IterationCheckpoints>(*best, settings), train::stop_on_signal("Stopping before iteration")});

  const std::optional<Checkpoint> last = loop.resume();
  if (last) train::log_once(job, fmt::format("Continuing at iteration {}", loop.step()));
  if (!last && settings.init_from) start_later_stage(runner, loop, evolution);
  const bool has_other_tasks = last && evolution.has_other_tasks_than(*last);
  if (has_other_tasks) {
    train::warn_once(job, "The tasks' prompts or answers are not those that the checkpoint was made with");
  }
  const bool has_changed = has_other_tasks || job.config_changed();
  evolution.announce();

  runner.parts.evaluator.load(device, settings.dtype);
  if (settings.normalize_scores && !settings.reference_scores) {
    evolution.use_full_cache_as_reference(/*may_reuse=*/last && !has_changed);
  }
  if (last && has_changed) {
    best->validate_again(loop);
    train::log_once(job, best->validation()->summary);
    loop.save("last");
  }
  loop.run();

  if (best->is_at(0) && settings.max_iters < settings.eval_interval) {
    train::warn_once(
        job, "max_iters is below eval_interval, so only the initial parameters were validated, and those are tested");
  }
  const std::int64_t best_iteration = best->load_weights(loop);
  Metrics result = runner.test(evolution.loaded_parameters(), fmt::format("iteration {}", best_iteration));
  result.insert(evolution.last_generation().begin(), evolution.last_generation().end());
  result["iterations"] = static_cast<double>(loop.step());
  result["best_iteration"] = static_cast<double>(best_iteration);
  result["best_validation_fitness"] = evolution.penalized(best->validation()->details);
  return result;
}

Metrics test_only(const PolicyRunner& runner, c10::Device device) {
  at::Tensor parameters = runner.policy().initial_parameters();
  std::string source = "the initial parameters";
  const auto take = [&](const Checkpoint& checkpoint) {
    parameters = load_policy(runner.policy(), checkpoint);
    source = checkpoint.folder().string();
  };
  if (runner.settings.init_from) {
    with_init_from(runner, take);
  } else if (const auto best = RunCheckpoints(runner.job.output_dir(), runner.job.group()).find("best")) {
    take(*best);
  }
  runner.parts.evaluator.load(device, runner.settings.dtype);
  return runner.test(parameters, source);
}

void add_wandb_logger(Job& job, const WandbSettings& wandb) {
  using Name = Codec<std::optional<std::string>>;
  const Arguments names{
      {"project", Name::write(wandb.project)}, {"group", Name::write(wandb.group)}, {"name", Name::write(wandb.name)}};
  job.add_logger(job.instantiate<MetricsLogger>(Config(Map{{"_target_", "ladon.logging.Wandb"}}), names));
}

}  // namespace

Metrics Trainer::train(Job& job, const Parts& parts) const {
  std::error_code absent;
  const auto& out_dir = options_.settings.out_dir;
  if (job.rank() == 0 && out_dir && !std::filesystem::equivalent(*out_dir, job.output_dir(), absent)) {
    log::warn(fmt::format("Results go to the run folder {}, not to out_dir {}", job.output_dir().string(),
                          out_dir->string()));
  }
  if (options_.wandb.is_on && job.rank() == 0) add_wandb_logger(job, options_.wandb);
  const PolicyRunner runner{job, options_.settings, parts};
  return options_.settings.eval_only ? test_only(runner, options_.device) : evolve_and_test(runner, options_.device);
}

static void describe(Fields& field, Trainer::Options& options) {
  field("trainer_config", options.settings).help("How long and on what to evolve");
  field("wandb_config", options.wandb).help("Whether and where to log to Weights & Biases");
  field("device", options.device).help("Where the language model and the policy run");
  field.idle("scratch", "a run continues if its folder holds checkpoints/last");
}

void add_trainer(Registry& registry) {
  registry.add<Trainer>("ladon.memory.Trainer").alias("memory_trainer.MemoryTrainer").help("Evolves a memory policy");
  registry.add<TrainerSettings>("ladon.memory.TrainerSettings")
      .alias("memory_trainer.TrainerConfig")
      .help("The settings of ladon.memory.Trainer");
  registry.add<WandbSettings>("ladon.memory.WandbSettings")
      .alias("memory_trainer.WandbConfig")
      .help("The Weights & Biases run of ladon.memory.Trainer");
}

}  // namespace ladon::memory
