#include "plugins/memory/training/policy_evolution.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/torch/random.h>

#include "plugins/memory/policy/baselines.h"
#include "plugins/memory/policy/budget.h"
#include "plugins/train/loop/draft.h"
#include "plugins/train/messages.h"

namespace ladon::memory {
namespace {

// Gives `use` the tensors of a part, and names the part's file in any Error that it throws.
template <class Action>
auto with_part(const Checkpoint& checkpoint, std::string_view part, const Action& use) {
  const Tensors tensors = checkpoint.read(part);
  try {
    return use(tensors);
  } catch (const Error& error) {
    throw Error(
        fmt::format("{} does not fit this job: {}", checkpoint.file(part).string(), error.diagnostic().message));
  }
}

Batch merge_by_task(Batch all, const Batch& more) {
  for (const TaskBatch& added : more) {
    auto part = std::ranges::find(all, added.task->name, [](const TaskBatch& each) { return each.task->name; });
    if (part == all.end()) part = all.insert(part, {added.task});
    part->records.insert(part->records.end(), added.records.begin(), added.records.end());
  }
  return all;
}

}  // namespace

PolicyEvolution::PolicyEvolution(const PolicyRunner& runner)
    : runner_(runner),
      job_(runner.job),
      settings_(runner.settings),
      parts_(runner.parts),
      seed_(job_.seed() - static_cast<std::uint64_t>(job_.rank())),
      fitness_(settings_.reference_scores ? Fitness(*settings_.reference_scores) : Fitness()),
      training_(parts_.sampler.draw(Split::train, {})),
      validation_(runner.fixed_draw(Split::validation)),
      tasks_digest_(digest_of(training_) + digest_of(validation_)) {
  if (training_.empty() || validation_.empty()) {
    throw ConfigError(Diagnostic{.message = "the tasks leave no prompts to evolve and to validate on",
                                 .notes = {"a longbench.test_fraction of 1 is for eval_only=true"}});
  }
  const Budget* budget = runner.policy().budget();
  if (settings_.budget_factors != std::vector{1.0} && (budget == nullptr || !budget->is_limited())) {
    throw ConfigError("budget_factors needs a policy that has a cache_size or a compression_ratio");
  }
  fitness_.check_covers(training_);
  fitness_.check_covers(validation_);
  if (runs_algorithm()) parts_.algorithm.start(runner.policy().initial_parameters().to(at::kDouble), seed_);
}

void PolicyEvolution::announce() const {
  train::log_once(job_, fmt::format("Evolving {} parameters on {} prompts, with {} more for validation",
                                    runner_.policy().initial_parameters().numel(), count_records(training_),
                                    count_records(validation_)));
}

void PolicyEvolution::use_full_cache_as_reference(bool may_reuse) {
  const std::filesystem::path file = job_.output_dir() / "reference_scores.json";
  const bool any_rank_lacks_them = job_.group().largest(may_reuse && std::filesystem::exists(file) ? 0 : 1) > 0;
  if (any_rank_lacks_them) {
    const Batch all = merge_by_task(training_, parts_.sampler.draw(Split::validation, {}));
    const Outcomes outcomes = run_untrained(job_.group(), parts_.evaluator, *full_cache(), all, "Reference scores");
    train::log_once(job_, fmt::format("The full cache scores {:.4f} on those; fitness is relative to it",
                                      Fitness().of(all, outcomes)));
    for (std::size_t task = 0; task < all.size(); ++task) {
      if (mean_score(outcomes[task]) > 0) continue;
      train::warn_once(job_, fmt::format("Even with its full cache the model scores 0 on {}; "
                                         "ladon.memory.LikelihoodEvaluator gives a weak model something to improve",
                                         all[task].task->name));
    }
    if (job_.rank() == 0) write_file(file, to_json(scores_by_row(all, outcomes)));
    job_.group().barrier();
  }
  fitness_ = Fitness(file);
}

std::vector<Metrics> PolicyEvolution::take_steps(std::int64_t done, std::int64_t /*count*/) {
  run_generation(done);
  if (done % settings_.log_interval != 0) return {Metrics()};
  train::log_once(job_,
                  fmt::format("Iteration {}: fitness {:.4f} (top {:.4f}), {}", done, last_generation_.at("fitness"),
                              last_generation_.at("top_fitness"), describe_cache(last_generation_)));
  return {last_generation_};
}

std::vector<Outcomes> PolicyEvolution::run_scaled(double factor, const at::Tensor& members, const Batch& batch,
                                                  std::optional<Phase> phase, const std::string& label) const {
  Budget* budget = runner_.policy().budget();
  if (budget != nullptr) budget->scale(factor);
  std::vector<Outcomes> outcomes = runner_.run(members, batch, phase, label);
  if (budget != nullptr) budget->scale(1);
  return outcomes;
}

void PolicyEvolution::run_generation(std::int64_t iteration) {
  const std::uint64_t seed = derive_seed(seed_, "prompts", static_cast<std::uint64_t>(iteration));
  const Batch batch = parts_.sampler.draw(
      Split::train, {settings_.task_batch_size, settings_.samples_batch_size, seed, settings_.contexts_batch_size});
  const at::Tensor candidates = broadcast(runs_algorithm() ? parts_.algorithm.ask() : at::Tensor());
  if (const std::size_t busy = count_trials({candidates, settings_.members_together}, batch);
      last_generation_.empty() && std::cmp_less(busy, job_.group().size())) {
    train::warn_once(job_, fmt::format("A generation has work for only {} of the {} ranks; lower members_together, or "
                                       "draw more prompts",
                                       busy, job_.group().size()));
  }
  const std::vector<double>& factors = settings_.budget_factors;
  const std::vector<Outcomes> members =
      run_scaled(factors[static_cast<std::size_t>(iteration) % factors.size()], candidates, batch,
                 unless_frozen(Phase::training, iteration), fmt::format("Iteration {}", iteration));

  std::vector<double> fitness;
  double mean_loss = 0;
  for (const Outcomes& member : members) {
    const Metrics rating = rate(candidates[std::ssize(fitness)], batch, member);
    fitness.push_back(penalized(rating));
    mean_loss += rating.at("loss") / static_cast<double>(members.size());
  }
  if (runs_algorithm()) parts_.algorithm.tell(candidates, fitness);
  algorithm_file_.reset();

  Metrics& metrics = last_generation_ = cache_metrics(members);
  metrics["fitness"] = std::accumulate(fitness.begin(), fitness.end(), 0.0) / static_cast<double>(fitness.size());
  metrics["top_fitness"] = std::ranges::max(fitness);
  if (parts_.loss != nullptr) {
    metrics["auxiliary_loss"] = mean_loss;
    metrics["auxiliary_coeff"] = loss_coefficient();
    loss_scale_ = parts_.loss->adapt(loss_scale_, mean_loss);
  }
}

PolicyEvolution::Validated PolicyEvolution::run_validation(const at::Tensor& parameters, std::optional<Phase> phase,
                                                           const std::string& label,
                                                           const std::optional<std::string>& stem) const {
  Validated all;
  for (const double factor : settings_.budget_factors) {
    const Outcomes outcomes = run_scaled(factor, parameters.unsqueeze(0), validation_, phase, label).front();
    all.batch.insert(all.batch.end(), validation_.begin(), validation_.end());
    all.outcomes.insert(all.outcomes.end(), outcomes.begin(), outcomes.end());
    if (!stem) continue;
    Metrics metrics = summarize(validation_, outcomes);
    metrics["fitness"] = penalized(rate(parameters, validation_, outcomes));
    runner_.store(*stem + (factor == 1 ? ".json" : fmt::format("_x{}.json", factor)), metrics, validation_, outcomes);
  }
  return all;
}

train::Validation PolicyEvolution::validate(std::int64_t iteration) {
  const std::string label = fmt::format("Validation at iteration {}", iteration);
  const at::Tensor solution = broadcast(runs_algorithm() ? parts_.algorithm.solution() : at::Tensor());
  const auto [batch, outcomes] =
      run_validation(solution, unless_frozen(Phase::evaluation, iteration), label, fmt::format("eval_{}", iteration));
  const Metrics rating = rate(solution, batch, outcomes);
  Metrics metrics = summarize(batch, outcomes);
  metrics["fitness"] = penalized(rating);
  return {iteration, train::prefixed("validation", metrics), rating,
          fmt::format("{}: fitness {:.4f}, {}", label, penalized(rating), describe_cache(metrics))};
}

train::Validation PolicyEvolution::validate_again(std::int64_t iteration) {
  const std::string label = fmt::format("Validation of iteration {} under the new config", iteration);
  const auto [batch, outcomes] = run_validation(loaded_parameters_, std::nullopt, label, std::nullopt);
  const Metrics rating = rate(loaded_parameters_, batch, outcomes);
  const double fitness = penalized(rating);
  return {iteration, {{"validation_fitness", fitness}}, rating, fmt::format("{}: fitness {:.4f}", label, fitness)};
}

Metrics PolicyEvolution::rate(const at::Tensor& parameters, const Batch& batch, const Outcomes& outcomes) const {
  std::vector<CacheUsage> sequences;
  for (const std::vector<Outcome>& task : outcomes) {
    for (const Outcome& outcome : task) sequences.push_back(outcome.cache);
  }
  return {{"fitness", fitness_.of(batch, outcomes)},
          {"loss", parts_.loss != nullptr ? parts_.loss->measure(runner_.policy(), parameters, sequences) : 0}};
}

std::optional<Phase> PolicyEvolution::unless_frozen(Phase phase, std::int64_t iteration) const {
  if (settings_.freeze_statistics_after && iteration >= *settings_.freeze_statistics_after) return std::nullopt;
  return phase;
}

at::Tensor PolicyEvolution::broadcast(const at::Tensor& tensor) const {
  return unpack_tensors(job_.group().broadcast(runs_algorithm() ? pack_tensors({{"shared", tensor}}) : ""))
      .at("shared");
}

void PolicyEvolution::save(train::CheckpointDraft& draft) {
  if (!runs_algorithm()) return;
  draft.state.set("loss_scale", loss_scale_);
  draft.state.set("tasks", tasks_digest_);
  draft.state.set("last_generation", Codec<Metrics>::write(last_generation_));
  const Normalizer* normalizer = runner_.policy().normalizer();
  Tensors model = normalizer != nullptr ? normalizer->state() : Tensors();
  model["parameters"] = parts_.algorithm.solution().to(at::kFloat);
  draft.parts["model"] = model;
  draft.parts["evolution"] =
      algorithm_file_ ? Checkpoint::Part(*algorithm_file_) : Checkpoint::Part(parts_.algorithm.state());
  algorithm_file_ = draft.folder / "evolution.safetensors";
}

void PolicyEvolution::load_weights(const Checkpoint& checkpoint) {
  loaded_parameters_ = load_policy(runner_.policy(), checkpoint);
}

void PolicyEvolution::begin_stage(const Checkpoint& checkpoint) {
  load_weights(checkpoint);
  if (runs_algorithm() && algorithm_file_ != checkpoint.file("evolution")) {
    with_part(checkpoint, "evolution", [&](const Tensors& state) { parts_.algorithm.restore(state); });
  }
  loss_scale_ = checkpoint.state().get<double>("loss_scale");
}

void PolicyEvolution::load(const Checkpoint& checkpoint) {
  begin_stage(checkpoint);
  last_generation_ = checkpoint.state().get<Metrics>("last_generation");
  algorithm_file_ = checkpoint.file("evolution");
}

bool PolicyEvolution::has_other_tasks_than(const Checkpoint& checkpoint) const {
  return checkpoint.state().get<std::string>("tasks") != tasks_digest_;
}

at::Tensor load_policy(Policy& policy, const Checkpoint& checkpoint) {
  return with_part(checkpoint, "model", [&](const Tensors& model) {
    if (Normalizer* normalizer = policy.normalizer()) normalizer->restore(model);
    return require_tensor(model, "parameters", {policy.initial_parameters().numel()});
  });
}

}  // namespace ladon::memory
