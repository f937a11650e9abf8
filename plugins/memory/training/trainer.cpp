#include "plugins/memory/training/trainer.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/log.h>
#include <ladon/metrics_logger.h>
#include <ladon/torch/random.h>

#include "plugins/memory/policy/baselines.h"
#include "plugins/memory/policy/normalizer.h"
#include "plugins/memory/policy/policy_file.h"
#include "plugins/memory/targets.h"
#include "plugins/memory/training/fitness.h"
#include "plugins/memory/training/training_state.h"

namespace ladon::memory {
namespace {

Metrics prefixed(std::string_view prefix, const Metrics& metrics) {
  Metrics renamed;
  for (const auto& [name, value] : metrics) renamed[fmt::format("{}_{}", prefix, name)] = value;
  return renamed;
}

std::size_t count_records(const Batch& batch) {
  std::size_t count = 0;
  for (const TaskBatch& part : batch) count += part.records.size();
  return count;
}

std::string describe_cache(const Metrics& metrics) {
  return fmt::format("cache size {:.1f} of {:.0f} tokens", metrics.at("cache_size"), metrics.at("tokens"));
}

// An evaluation's file: the totals, and for each task its own and every record's score.
Value evaluation_report(const Metrics& totals, const Batch& batch, const Outcomes& outcomes) {
  const Map scores = scores_by_row(batch, outcomes);
  Map tasks;
  for (std::size_t task = 0; task < batch.size(); ++task) {
    const std::string& name = batch[task].task->name;
    Metrics own = cache_metrics({Outcomes{outcomes[task]}});
    own["score"] = mean_score(outcomes[task]);
    tasks.set(name, Codec<Metrics>::write(own)).edit_map().set("scores_by_row", *scores.find(name));
  }
  Value report = Codec<Metrics>::write(totals);
  report.edit_map().set("tasks", tasks);
  return report;
}

// One call of Trainer::train, on one rank. All ranks see every outcome, so they reach the same decisions by themselves.
class Run {
 public:
  Run(const Trainer::Options& options, Job& job, const Trainer::Parts& parts)
      : settings_(options.settings),
        device_(options.device),
        job_(job),
        parts_(parts),
        evaluator_(parts.evaluator),
        sampler_(parts.sampler),
        policy_(evaluator_.model().policy()),
        seed_(job.seed() - static_cast<std::uint64_t>(job.rank())),
        state_(job, policy_, parts.algorithm) {}

  Metrics train() {
    if (settings_.reference_scores) fitness_ = Fitness(*settings_.reference_scores);
    const Batch training = sampler_.draw(Split::train, {});
    const Batch validation = fixed_draw(Split::validation);
    if (training.empty() || validation.empty()) {
      throw ConfigError(Diagnostic{.message = "the tasks leave no prompts to evolve and to validate on",
                                   .notes = {"a longbench.test_fraction of 1 is for eval_only=true"}});
    }
    fitness_.check_covers(training);
    fitness_.check_covers(validation);
    find_start();
    const std::string tasks = digest_of(training) + digest_of(validation);
    const bool has_other_tasks = std::exchange(state_.tasks, tasks) != tasks && state_.best;
    if (has_other_tasks) warn("The tasks' prompts or answers are not those that the checkpoint was made with");
    const bool has_changed = job_.config_changed() || has_other_tasks;
    report(fmt::format("Evolving {} parameters on {} prompts, with {} more for validation",
                       policy_.initial_parameters().numel(), count_records(training), count_records(validation)));

    evaluator_.load(device_, settings_.dtype);
    if (settings_.normalize_scores && !settings_.reference_scores)
      fitness_ = Fitness(own_reference(training, has_changed));
    if (has_changed && state_.best) validate_best_again(validation);
    while (state_.iteration <= settings_.max_iters) {
      if (job_.should_stop()) stop();
      if (!iterate(validation)) break;
      write_checkpoints();
    }

    if (state_.best->iteration == 0 && settings_.max_iters < settings_.eval_interval) {
      warn("max_iters is below eval_interval, so only the initial parameters were validated, and those are tested");
    }
    Metrics result =
        test(state_.load_policy(own_checkpoint("best")), fmt::format("iteration {}", state_.best->iteration));
    result.insert(state_.last_generation.begin(), state_.last_generation.end());
    result["iterations"] = static_cast<double>(state_.iteration);
    result["best_iteration"] = static_cast<double>(state_.best->iteration);
    result["best_validation_fitness"] = penalized(*state_.best);
    return result;
  }

  Metrics test_only() {
    at::Tensor parameters = policy_.initial_parameters();
    std::string source = "the initial parameters";
    const auto take = [&](const Checkpoint& checkpoint) {
      parameters = state_.load_policy(checkpoint);
      source = checkpoint.folder().string();
    };
    if (settings_.init_from) {
      with_init_from(take);
    } else if (const std::optional<Checkpoint> best = state_.checkpoints().find("best")) {
      take(*best);
    }
    evaluator_.load(device_, settings_.dtype);
    return test(parameters, source);
  }

 private:
  void find_start() {
    state_.start(seed_);
    if (const std::optional<Checkpoint> last = state_.checkpoints().recover_last()) {
      state_.resume(*last);
      report(fmt::format("Continuing at iteration {}", state_.iteration));
    } else if (settings_.init_from) {
      with_init_from([&](const Checkpoint& checkpoint) {
        state_.begin_stage(checkpoint);
        if (state_.iteration <= settings_.max_iters) return;
        throw Error(Diagnostic{.message = fmt::format("the checkpoint continues at iteration {}, but max_iters is {}",
                                                      state_.iteration, settings_.max_iters),
                               .notes = {"max_iters counts over all stages"}});
      });
      report(fmt::format("Starting a new stage at iteration {}", state_.iteration));
    }
  }

  // The file of the full cache's scores on all that evolution and validation can draw. An unchanged run that continues
  // has it already.
  std::filesystem::path own_reference(const Batch& training, bool has_changed) {
    std::filesystem::path file = job_.output_dir() / "reference_scores.json";
    const bool is_current = state_.best && !has_changed && std::filesystem::exists(file);
    if (job_.group().largest(is_current ? 0 : 1) == 0) return file;

    Batch all = training;
    for (const TaskBatch& held_out : sampler_.draw(Split::validation, {})) {
      const auto is_same = [&](const TaskBatch& part) { return part.task->name == held_out.task->name; };
      auto part = std::ranges::find_if(all, is_same);
      if (part == all.end()) part = all.insert(part, {held_out.task});
      part->records.insert(part->records.end(), held_out.records.begin(), held_out.records.end());
    }
    const Outcomes outcomes = run_untrained(job_.group(), evaluator_, *full_cache(), all, "Reference scores");
    report(
        fmt::format("The full cache scores {:.4f} on those; fitness is relative to it", Fitness().of(all, outcomes)));
    for (std::size_t task = 0; task < all.size(); ++task) {
      if (mean_score(outcomes[task]) > 0) continue;
      warn(
          fmt::format("Even with its full cache the model scores 0 on {}; ladon.memory.LikelihoodEvaluator gives a "
                      "weak model something to improve",
                      all[task].task->name));
    }
    if (job_.rank() == 0) write_file(file, to_json(scores_by_row(all, outcomes)));
    job_.group().barrier();
    return file;
  }

  Rating rate(const at::Tensor& parameters, const Batch& batch, const Outcomes& outcomes) const {
    Rating rating{fitness_.of(batch, outcomes), state_.iteration};
    if (parts_.loss == nullptr) return rating;
    std::vector<CacheUsage> sequences;
    for (const std::vector<Outcome>& task : outcomes) {
      for (const Outcome& outcome : task) sequences.push_back(outcome.cache);
    }
    rating.loss = parts_.loss->measure(policy_, parameters, sequences);
    return rating;
  }

  double loss_coefficient() const {
    return parts_.loss != nullptr ? parts_.loss->coefficient() * state_.loss_scale : 0;
  }
  double penalized(const Rating& rating) const { return rating.fitness - loss_coefficient() * rating.loss; }

  Checkpoint own_checkpoint(std::string_view name) {
    std::optional<Checkpoint> checkpoint = state_.checkpoints().find(name);
    if (!checkpoint) throw Error(fmt::format("{} has lost its checkpoints/{}", job_.output_dir().string(), name));
    return std::move(*checkpoint);
  }

  // The best fitness so far was measured under another config or on other tasks, so later ones could not be compared
  // with it.
  void validate_best_again(const Batch& batch) {
    const at::Tensor parameters = state_.load_policy(own_checkpoint("best"));
    const std::string label = fmt::format("Validation of iteration {} under the new config", state_.best->iteration);
    const Rating again = rate(parameters, batch, trials(parameters.unsqueeze(0), batch, std::nullopt, label).front());
    state_.best = {again.fitness, state_.best->iteration, again.loss};
    report(fmt::format("{}: fitness {:.4f}", label, penalized(again)));
    state_.load_policy(own_checkpoint("last"));
    state_.save("last");
  }

  void with_init_from(const std::function<void(const Checkpoint&)>& use) const {
    try {
      use(state_.checkpoints().open(settings_.init_from->as<std::filesystem::path>()));
    } catch (const ConfigError&) {
      throw;
    } catch (const Error& error) {
      throw settings_.init_from->error(error.diagnostic().message, error.diagnostic().notes);
    }
  }

  // Returns false if it stopped early, before the generation.
  bool iterate(const Batch& validation) {
    const std::int64_t iteration = state_.iteration;
    Metrics row;
    if (!state_.best || iteration % settings_.eval_interval == 0) row = prefixed("validation", validate(validation));

    const bool patient = settings_.early_stop_patience <= 0 || state_.misses <= settings_.early_stop_patience;
    if (!patient) {
      report(fmt::format("Stopping early: {} validations in a row brought no new best", state_.misses));
    } else if (const Metrics& generation = run_generation(); iteration % settings_.log_interval == 0) {
      report(fmt::format("Iteration {}: fitness {:.4f} (top {:.4f}), {}", iteration, generation.at("fitness"),
                         generation.at("top_fitness"), describe_cache(generation)));
      row.insert(generation.begin(), generation.end());
    }
    if (!row.empty()) job_.log_metrics(iteration, row);
    return patient;
  }

  Metrics validate(const Batch& batch) {
    const std::string label = fmt::format("Validation at iteration {}", state_.iteration);
    const at::Tensor solution = state_.solution();
    const Outcomes outcomes = trials(solution.unsqueeze(0), batch, Phase::evaluation, label).front();
    Metrics metrics = summary(batch, outcomes);
    const Rating rating = rate(solution, batch, outcomes);
    const double fitness = metrics["fitness"] = penalized(rating);
    store(fmt::format("eval_{}.json", state_.iteration), metrics, batch, outcomes);

    const bool improved = !state_.best || fitness > penalized(*state_.best);
    report(fmt::format("{}: fitness {:.4f}, {}{}", label, fitness, describe_cache(metrics), improved ? " (best)" : ""));
    state_.misses = improved ? 0 : state_.misses + 1;
    if (improved) {
      state_.best = rating;
      state_.save("best");
    }
    return metrics;
  }

  const Metrics& run_generation() {
    const std::uint64_t seed = derive_seed(seed_, "prompts", static_cast<std::uint64_t>(state_.iteration));
    const Batch batch = sampler_.draw(
        Split::train, {settings_.task_batch_size, settings_.samples_batch_size, seed, settings_.contexts_batch_size});
    const at::Tensor candidates = state_.ask();
    if (const std::size_t busy = count_trials({candidates, settings_.members_together}, batch);
        state_.last_generation.empty() && std::cmp_less(busy, job_.group().size())) {
      warn(
          fmt::format("A generation has work for only {} of the {} ranks; lower members_together, or draw more prompts",
                      busy, job_.group().size()));
    }
    const std::vector<Outcomes> members =
        trials(candidates, batch, Phase::training, fmt::format("Iteration {}", state_.iteration));

    std::vector<double> fitness;
    double mean_loss = 0;
    for (const Outcomes& member : members) {
      const Rating rating = rate(candidates[std::ssize(fitness)], batch, member);
      fitness.push_back(penalized(rating));
      mean_loss += rating.loss / static_cast<double>(members.size());
    }
    state_.tell(candidates, fitness);

    Metrics& metrics = state_.last_generation = cache_metrics(members);
    metrics["fitness"] = std::accumulate(fitness.begin(), fitness.end(), 0.0) / static_cast<double>(fitness.size());
    metrics["top_fitness"] = std::ranges::max(fitness);
    if (parts_.loss != nullptr) {
      metrics["auxiliary_loss"] = mean_loss;
      metrics["auxiliary_coeff"] = loss_coefficient();
      state_.loss_scale = parts_.loss->adapt(state_.loss_scale, mean_loss);
    }
    return metrics;
  }

  // `last` comes last: a run that continues from it never returns to this iteration.
  void write_checkpoints() {
    const std::int64_t done = state_.iteration - 1;
    const bool keep = settings_.keep_checkpoint_every && done > 0 && done % *settings_.keep_checkpoint_every == 0;
    if (keep) state_.save(fmt::format("iter_{}", done));
    is_saved_ = keep || settings_.always_save_checkpoint || done == settings_.max_iters;
    if (is_saved_) state_.save("last");
  }

  [[noreturn]] void stop() {
    if (!is_saved_) state_.save("last");
    report(fmt::format("Stopping before iteration {}", state_.iteration));
    job_.stop();
  }

  Metrics test(const at::Tensor& parameters, std::string_view source) {
    if (job_.rank() == 0 && parameters.numel() > 0) {
      save_policy(job_.output_dir() / "policy.safetensors", parts_.policy_config, evaluator_.model(), parameters);
    }
    const Batch batch = fixed_draw(Split::test);
    if (batch.empty()) throw Error("the task sampler has no prompts to test on");
    const Outcomes outcomes = trials(parameters.unsqueeze(0), batch, std::nullopt, "Test").front();
    const Metrics metrics = summary(batch, outcomes);
    store("test.json", metrics, batch, outcomes);
    report(fmt::format("Test of {} on {} prompts: score {:.4f}, {}", source, count_records(batch), metrics.at("score"),
                       describe_cache(metrics)));

    const Comparison comparison = compare(job_.group(), evaluator_, parts_.baselines, batch, outcomes);
    if (!comparison.table.empty() && job_.rank() == 0) {
      write_file(job_.output_dir() / "summary.md", comparison.table);
      write_file(job_.output_dir() / "comparison.json", to_json(comparison.rows));
    }
    Metrics result = prefixed("test", metrics);
    result.insert(comparison.metrics.begin(), comparison.metrics.end());
    return result;
  }

  // Without a phase, the prompts leave no trace in the policy's statistics.
  std::vector<Outcomes> trials(const at::Tensor& members, const Batch& batch, std::optional<Phase> phase,
                               const std::string& label) {
    const auto& freeze_after = settings_.freeze_statistics_after;
    if (freeze_after && state_.iteration >= *freeze_after) phase.reset();
    Normalizer* normalizer = policy_.normalizer();
    if (normalizer != nullptr) normalizer->collect_in(phase);
    std::vector<Outcomes> outcomes =
        run_trials(job_.group(), evaluator_, policy_, {members, settings_.members_together}, batch, label);
    if (normalizer != nullptr && phase) {
      normalizer->commit(job_.group());
      if (phase == Phase::evaluation && normalizer->committed().count == 0) {
        warn("The features have no statistics and stay unnormalised; do the prompts reach the policy's first update?");
      }
    }
    return outcomes;
  }

  // The same prompts every time and under every seed, so that scores compare.
  Batch fixed_draw(Split split) const {
    return sampler_.draw(split, {.records_per_task = settings_.eval_samples_batch_size});
  }

  static Metrics summary(const Batch& batch, const Outcomes& outcomes) {
    Metrics metrics = cache_metrics({outcomes});
    metrics["score"] = Fitness().of(batch, outcomes);
    return metrics;
  }

  void store(const std::string& file, const Metrics& metrics, const Batch& batch, const Outcomes& outcomes) const {
    if (job_.rank() != 0 || !settings_.store_eval_results) return;
    write_file(job_.output_dir() / file, to_json(evaluation_report(metrics, batch, outcomes)));
  }

  void report(std::string_view line) const {
    if (job_.rank() == 0) log::info(line);
  }

  void warn(std::string_view line) const {
    if (job_.rank() == 0) log::warn(line);
  }

  const TrainerSettings& settings_;
  c10::Device device_;
  Job& job_;
  const Trainer::Parts& parts_;
  Evaluator& evaluator_;
  const TaskSampler& sampler_;
  Policy& policy_;
  std::uint64_t seed_;  // Rank 0's, from which every rank draws the same prompts.
  Fitness fitness_;
  TrainingState state_;
  bool is_saved_ = true;  // Whether a restart would find all that has been done.
};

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
  Run run(options_, job, parts);
  return options_.settings.eval_only ? run.test_only() : run.train();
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
