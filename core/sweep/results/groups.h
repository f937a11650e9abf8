#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/sweep/results/results.h"
#include "core/sweep/results/statistics.h"

namespace ladon {

/// The jobs of one setting: they differ only in their replicate keys.
struct JobGroup {
  List values;                    ///< One for each of Groups::parameters.
  std::vector<std::size_t> rows;  ///< Its jobs, as indices into Results::rows, in the order of their numbers.
  std::vector<Summary> metrics;   ///< One for each of Results::metrics, over the jobs that are done.
  std::size_t count = 0;          ///< The jobs that are done, and have a number for each objective.
  std::string left_out;           ///< The other jobs, as in "1 failed, 2 NaN". Empty if there are none.
  /// Whether it ranks after the others because replicates are missing: it was pruned, or is a trial of a search.
  bool is_cut_short = false;
  std::size_t front = 0;  ///< As in Results::Row, by the means.
};

/// How far the best setting's mean is ahead of the second's.
struct Lead {
  double difference = 0;
  double margin = 0;  ///< See margin_of_difference. NaN unless each has two replicates.
  /// Whether the two agree in every replicate, as when the job ignores what tells them apart.
  bool is_exact_tie = false;

  bool is_known() const { return !std::isnan(margin); }
  bool is_within_noise() const { return difference <= margin; }
};

/// The results of a sweep by setting.
struct Groups {
  std::vector<std::string> parameters;  ///< Results::parameters without Results::replicates.
  std::vector<JobGroup> groups;         ///< Best first, by the means.
  std::optional<Lead> lead;             ///< Empty unless there is one objective, and two settings have a mean of it.

  static Groups of(const Results& results);

  /// Whether any setting has more than one job.
  bool has_replicates() const;
};

/// "lr=0.1 optim=adam".
std::string spell_setting(const Groups& groups, const JobGroup& group);
/// Sentences, a line each, that say whether the lead is more than noise. Empty if there is no lead.
std::vector<std::string> noise_verdict(const Results& results, const Groups& groups);

}  // namespace ladon
