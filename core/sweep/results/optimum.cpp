#include "core/sweep/results/optimum.h"

#include <algorithm>

#include "core/compose/override.h"
#include "core/sweep/results/groups.h"

namespace ladon {
namespace {

struct Solution {
  const JobEntry* job;
  List values;  ///< One for each objective.
};

/// The best trial, or those of the Pareto front. The objectives are the first of the results' metrics.
std::vector<Solution> best_trials(const Results& results) {
  std::vector<Solution> best;
  if (results.best() == nullptr || results.absent_objective() != nullptr) return best;
  const auto is_wanted = [&](std::size_t front) { return results.has_fronts() ? front == 1 : best.empty(); };
  if (results.replicates.empty()) {
    for (const Results::Row& row : results.rows) {
      if (!is_wanted(row.front)) break;
      Solution& solution = best.emplace_back(Solution{&row.job});
      for (const Objective& objective : results.objectives)
        solution.values.emplace_back(row.job.metrics.at(objective.metric));
    }
    return best;
  }
  for (const JobGroup& group : Groups::of(results).groups) {
    if (group.is_cut_short || !is_wanted(group.front)) break;
    Solution& solution = best.emplace_back(Solution{&results.rows[group.rows[0]].job});
    for (std::size_t i = 0; i < results.objectives.size(); ++i) solution.values.emplace_back(group.metrics[i].mean);
  }
  return best;
}

Map searched_values(const Results& results, const JobEntry& job) {
  Map params;
  for (const Override& override : parse_overrides(job.overrides)) {
    if (std::ranges::count(results.parameters, override.target()) >
        std::ranges::count(results.replicates, override.target()))
      params.set(override.prefix() + override.target(), *override.value());
  }
  return params;
}

}  // namespace

std::optional<Map> describe_optimum(const Results& results, const std::string& sweeper_name) {
  const std::vector<Solution> best = best_trials(results);
  if (best.empty()) return std::nullopt;
  if (!results.has_fronts()) {
    return Map{{"name", sweeper_name},
               {"best_params", searched_values(results, *best[0].job)},
               {"best_value", best[0].values[0]}};
  }
  List solutions;
  for (const auto& [job, values] : best)
    solutions.emplace_back(Map{{"params", searched_values(results, *job)}, {"values", values}});
  return Map{{"name", sweeper_name}, {"solutions", std::move(solutions)}};
}

}  // namespace ladon
