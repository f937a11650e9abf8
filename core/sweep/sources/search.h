#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/sweep/sources/job_source.h"
#include "core/sweep/sources/space.h"

namespace ladon {

/// The jobs that a Sweeper draws from a space. The sweeper sees the same losses for trial N whichever jobs ended first,
/// and however often the search was resumed.
///
/// A trial has a job for each of the space's replicates, and these jobs have consecutive numbers.
class Search final : public JobSource {
 public:
  using SweeperFactory = std::function<std::shared_ptr<Sweeper>(const Config& node)>;

  /// start() calls `make_sweeper` with hydra.sweeper, and gives the sweeper `seed`. Warnings go to `repository`.
  Search(Space space, std::uint64_t seed, SweeperFactory make_sweeper, Repository& repository)
      : space_(std::move(space)), seed_(seed), make_sweeper_(std::move(make_sweeper)), repository_(repository) {}

  void sample(std::uint64_t most, const Visitor& visit) const override;
  Sampling sampling() const override { return {.noun = "trials that span the search", .are_examples = true}; }
  void declare(Uses& uses) const override { uses.builds<Sweeper>("hydra.sweeper"); }
  std::vector<Diagnostic> doubts(const Composition& base) const override;
  std::optional<std::vector<std::string>> foresee(JobNumber) const override { return std::nullopt; }
  void draw_alone(JobEntry& job) const override;
  void grow(const Override& override, SweepRecord& record) override;
  void check_earlier_replicates(const std::vector<std::string>& keys) const override;

  Plan start(const Composition& base) override;
  bool is_ready(JobNumber number) const override;
  void draw(JobEntry& job) override;
  void recall(const JobEntry& job) override;
  void settle(const JobEntry& job) override;
  /// Writes optimization_results.yaml.
  void conclude(const Results& results) const override;

 private:
  /// One for each objective. NaN stands for a job that says nothing about its trial.
  using Losses = std::vector<double>;

  std::uint64_t trial_of(JobNumber job) const { return job / space_.replicates(); }
  void choose_objectives();
  void add_trial(const JobEntry& job);
  Losses losses_of(const JobEntry& job);
  void check_objectives(const JobEntry& job);
  void score(Trial& trial, const std::map<JobNumber, Losses>& jobs) const;
  void check_direction() const;

  Space space_;
  std::uint64_t seed_;
  SweeperFactory make_sweeper_;
  Repository& repository_;
  Composition base_;
  std::shared_ptr<Sweeper> sweeper_;
  Sweeper::Plan plan_;
  std::vector<Objective> objectives_;
  bool is_objective_named_ = false;  // If not, a single objective is the only metric that the trials have.
  std::vector<Trial> trials_;
  std::map<std::uint64_t, std::map<JobNumber, Losses>> settled_jobs_;  // Of the trials that wait for other replicates.
  std::uint64_t first_unsettled_ = 0;
  int jobs_without_objective_ = 0;
  std::set<std::string> metric_names_;
  std::set<JobNumber> done_earlier_;
};

}  // namespace ladon
