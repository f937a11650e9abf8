#pragma once

#include <optional>
#include <string>

#include "plugins/memory/policy/normalizer.h"
#include "plugins/memory/training/trainer.h"

namespace ladon::memory {

/// Runs the trainer's policy on prompts, and writes what a validation or the test leaves in the run folder. Every rank
/// makes the same calls.
struct PolicyRunner {
  Job& job;
  const TrainerSettings& settings;
  const Trainer::Parts& parts;

  Policy& policy() const { return parts.evaluator.model().policy(); }
  /// The same prompts every time and under every seed, so that scores can be compared.
  Batch fixed_draw(Split split) const {
    return parts.sampler.draw(split, {.records_per_task = settings.eval_samples_batch_size});
  }

  /// Runs each row of parameters in `members`. Without a phase, the prompts leave no trace in the policy's statistics.
  std::vector<Outcomes> run(const at::Tensor& members, const Batch& batch, std::optional<Phase> phase,
                            const std::string& label) const;
  /// Writes the totals, each task's metrics and every record's score as JSON, unless the settings say not to.
  void store(const std::string& file, const Metrics& totals, const Batch& batch, const Outcomes& outcomes) const;
  /// Saves the policy with these parameters, tests it, and compares it with the baselines. `source` names the
  /// parameters in the log.
  Metrics test(const at::Tensor& parameters, std::string_view source) const;
};

/// The cache's metrics and the mean `score`.
Metrics summarize(const Batch& batch, const Outcomes& outcomes);
/// Such as "cache size 58.0 at the answer and 32.0 after an update, of 154 tokens".
std::string describe_cache(const Metrics& metrics);
std::size_t count_records(const Batch& batch);

}  // namespace ladon::memory
