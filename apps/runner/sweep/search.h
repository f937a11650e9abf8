#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apps/runner/sweep/sweep_plan.h"
#include "core/sweep/results.h"

namespace ladon {

/// A sweeper with the trials so far. It shows trial N the same losses however the jobs' ends were ordered, and however
/// often the search was resumed.
class Search {
 public:
  /// Builds hydra.sweeper. Throws ConfigError.
  explicit Search(const SweepPlan& sweep);

  const Sweeper::Plan& plan() const { return plan_; }
  Goal goal() const { return {objective_, plan_.maximizes ? "maximize" : "minimize"}; }

  /// Whether the trials that this one learns from have all ended.
  bool can_propose(JobNumber number);
  /// Gives a new job its point and its overrides.
  void propose(JobEntry& job);
  /// Notes the point of a job from an earlier run.
  void recall(const JobEntry& job);
  /// Notes a job that is done, or has failed for good. Throws ConfigError if the objective cannot be found.
  void settle(const JobEntry& job);

  /// Writes optimization_results.yaml. Says whether there is a best trial.
  bool write_best(const Results& results) const;

 private:
  double loss_of(const JobEntry& job);

  const Space& space_;
  std::shared_ptr<Sweeper> sweeper_;
  Sweeper::Plan plan_;
  std::string objective_;
  std::vector<Trial> trials_;
  JobNumber settled_ = 0;  // All trials before this one have a loss.
  int misses_ = 0;
  bool has_seen_objective_ = false;
};

}  // namespace ladon
