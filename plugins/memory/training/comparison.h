#pragma once

#include <map>
#include <optional>
#include <string>

#include "plugins/memory/training/trials.h"

namespace ladon::memory {

/// The policies that the tested one is compared with, by name.
struct Baselines {
  std::map<std::string, Factory<Policy>> fixed;    ///< Built as they are written.
  std::map<std::string, Factory<Policy>> matched;  ///< Built with matching_budget or matching_ratio.
};

void describe(Fields& field, Baselines& baselines);

/// Builds each baseline once, so that a fault shows before the training and not after it.
void check_baselines(const Baselines& baselines, const MemoryModel& model);

/// The least budget with which a baseline holds no fewer slots than `tested` did, summed over all updates and
/// also over only the last update of each sequence.
std::int64_t matching_budget(const Outcomes& tested, std::optional<std::int64_t> update_every);

/// The `compression_ratio` for the baselines of a policy that has the ratio `own`. That is `own`, unless the policy's
/// last updates kept over a slot more or less on average; then it is the highest ratio that keeps no fewer.
double matching_ratio(const Outcomes& tested, double own);

/// The standard error of the mean over the tasks of their mean scores. Questions on one context are not independent, so
/// the contexts are the sample. Empty if a task has only one.
std::optional<double> standard_error(const Batch& batch, const Outcomes& outcomes);

struct Comparison {
  std::string table;    ///< Markdown; empty without baselines.
  std::string answers;  ///< The baselines' lines of answers.jsonl.
  Map rows;             ///< The same figures in full, by baseline.
  Metrics metrics;      ///< The few figures that a sweep shows.
};

/// Runs the baselines on `batch`, on which the policy had the outcomes `tested`. All ranks must call it.
Comparison compare(Group& group, Evaluator& evaluator, const Baselines& baselines, const Batch& batch,
                   const Outcomes& tested);

}  // namespace ladon::memory
