#pragma once

#include <optional>
#include <string>
#include <vector>

#include <ladon/job.h>
#include <ladon/memory/evaluator.h>

namespace ladon::memory {

/// One member's outcomes, by task and record as in the batch.
using Outcomes = std::vector<std::vector<Outcome>>;

struct Members {
  at::Tensor parameters;      ///< A row for each member.
  std::int64_t together = 1;  ///< How many members read a context at once.
};

/// Runs each member on the whole batch. The work is cut into trials, each of a few members on one context, and the
/// ranks take equal shares of the trials. Every rank gets every outcome, so the result does not depend on the number of
/// ranks. `label` names the progress bar.
std::vector<Outcomes> run_trials(Group& group, Evaluator& evaluator, Policy& policy, const Members& members,
                                 const Batch& batch, const std::string& label);

/// The most ranks that run_trials can keep busy.
std::size_t count_trials(const Members& members, const Batch& batch);

/// Runs one member, which has the policy's initial parameters.
Outcomes run_untrained(Group& group, Evaluator& evaluator, Policy& policy, const Batch& batch,
                       const std::string& label);

struct TestResult {
  Outcomes outcomes;
  /// What the model wrote, in the same order, if the evaluator lets it write.
  std::vector<std::vector<std::optional<std::string>>> predictions;
};

/// As run_trials with all the members together, and keeps their answers.
std::vector<TestResult> run_test(Group& group, Evaluator& evaluator, Policy& policy, const at::Tensor& members,
                                 const Batch& batch, const std::string& label);

/// Each record's score, as {"TASK": {"ROW": score}}.
Map scores_by_row(const Batch& batch, const Outcomes& outcomes);

/// What the evaluator makes of all these outcomes, besides their mean.
Metrics evaluator_figures(const Evaluator& evaluator, const Outcomes& outcomes);

double mean_score(const std::vector<Outcome>& outcomes);

/// In slots per head: `cache_size_answer`, the most that a token of the answer was predicted from; `cache_size`, right
/// after an update; `cache_size_last_update`, after a sequence's last update; `cache_size_final`, at a sequence's end;
/// and `cache_size_peak`, the most in any sequence. `tokens` is a sequence's length. All but the peak are means. An
/// answer that began before any update counts in the second and third with its `cache_size_answer`.
Metrics cache_metrics(const std::vector<Outcomes>& members);

}  // namespace ladon::memory
