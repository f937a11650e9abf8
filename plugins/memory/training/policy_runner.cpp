#include "plugins/memory/training/policy_runner.h"

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>

#include "plugins/memory/policy/policy_file.h"
#include "plugins/memory/policy/schedule.h"
#include "plugins/memory/training/answers.h"
#include "plugins/memory/training/fitness.h"
#include "plugins/memory/viewing/cache_page.h"
#include "plugins/train/messages.h"

namespace ladon::memory {
namespace {

// Only ladon's own evaluators tell how they build a prompt.
void show_first_prompt(const std::filesystem::path& folder, Evaluator& evaluator, const Batch& batch,
                       const at::Tensor& parameters) {
  auto* own = dynamic_cast<PromptEvaluator*>(&evaluator);
  if (own == nullptr) return;
  const Task& task = *batch.front().task;
  const Record& record = *batch.front().records.front();
  write_cache_page(folder, fmt::format("What the cache kept of {}, row {}", task.name, record.row), *own,
                   own->trace(task, record, parameters));
}

}  // namespace

std::vector<Outcomes> PolicyRunner::run(const at::Tensor& members, const Batch& batch, std::optional<Phase> phase,
                                        const std::string& label) const {
  Normalizer* normalizer = policy().normalizer();
  if (normalizer != nullptr) normalizer->collect_in(phase);
  std::vector<Outcomes> outcomes =
      run_trials(job.group(), parts.evaluator, policy(), {members, settings.members_together}, batch, label);
  if (normalizer == nullptr || !phase) return outcomes;
  normalizer->commit(job.group());
  if (phase == Phase::evaluation && normalizer->committed().count == 0) {
    train::warn_once(
        job, "The features have no statistics and stay unnormalised; do the prompts reach the policy's first update?");
  }
  return outcomes;
}

void PolicyRunner::store(const std::string& file, const Metrics& totals, const Batch& batch,
                         const Outcomes& outcomes) const {
  if (job.rank() != 0 || !settings.store_eval_results) return;
  const Map scores = scores_by_row(batch, outcomes);
  Map tasks;
  for (std::size_t task = 0; task < batch.size(); ++task) {
    const std::string& name = batch[task].task->name;
    Metrics own = cache_metrics({Outcomes{outcomes[task]}});
    own["score"] = mean_score(outcomes[task]);
    own.merge(evaluator_figures(parts.evaluator, Outcomes{outcomes[task]}));
    tasks.set(name, Codec<Metrics>::write(own)).edit_map().set("scores_by_row", *scores.find(name));
  }
  Value report = Codec<Metrics>::write(totals);
  report.edit_map().set("tasks", tasks);
  write_file(job.output_dir() / file, to_json(report));
}

Metrics PolicyRunner::test(const at::Tensor& parameters, std::string_view source) const {
  if (job.rank() == 0 && parameters.numel() > 0) {
    save_policy(job.output_dir() / "policy.safetensors", parts.policy_config, parts.evaluator.model(), parameters);
  }
  const Batch batch = fixed_draw(Split::test);
  if (batch.empty()) throw Error("the task sampler has no prompts to test on");
  if (Normalizer* normalizer = policy().normalizer()) normalizer->collect_in(std::nullopt);
  const TestResult tested =
      run_test(job.group(), parts.evaluator, policy(), parameters.unsqueeze(0), batch, "Test").front();
  const Outcomes& outcomes = tested.outcomes;
  Metrics metrics = summarize(batch, outcomes);
  metrics.merge(evaluator_figures(parts.evaluator, outcomes));
  store("test.json", metrics, batch, outcomes);
  train::log_once(job, fmt::format("Test of {} on {} prompts, evicting {}: score {:.4f}, {}", source,
                                   count_records(batch), in_words(parts.evaluator.model().schedule(policy())),
                                   metrics.at("score"), describe_cache(metrics)));

  const Comparison comparison = compare(job.group(), parts.evaluator, parts.baselines, batch, outcomes);
  if (!comparison.table.empty() && job.rank() == 0) {
    write_file(job.output_dir() / "summary.md", comparison.table);
    write_file(job.output_dir() / "comparison.json", to_json(comparison.rows));
  }
  if (job.rank() == 0 && settings.store_eval_results) {
    write_file(job.output_dir() / "answers.jsonl", answer_lines("tested", batch, tested) + comparison.answers);
    show_first_prompt(job.output_dir(), parts.evaluator, batch, parameters);
  }
  Metrics result = train::prefixed("test", metrics);
  result.insert(comparison.metrics.begin(), comparison.metrics.end());
  return result;
}

Metrics summarize(const Batch& batch, const Outcomes& outcomes) {
  Metrics metrics = cache_metrics({outcomes});
  metrics["score"] = Fitness().of(batch, outcomes);
  return metrics;
}

std::string describe_cache(const Metrics& metrics) {
  return fmt::format("cache size {:.1f} at the answer and {:.1f} after an update, of {:.0f} tokens",
                     metrics.at("cache_size_answer"), metrics.at("cache_size"), metrics.at("tokens"));
}

std::size_t count_records(const Batch& batch) {
  std::size_t count = 0;
  for (const TaskBatch& part : batch) count += part.records.size();
  return count;
}

}  // namespace ladon::memory
