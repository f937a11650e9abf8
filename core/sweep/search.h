#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/sweep/job_source.h"
#include "core/sweep/space.h"

namespace ladon {

/// The jobs that a Sweeper draws from a space. The sweeper sees the same losses for trial N whichever jobs ended first,
/// and however often the search was resumed.
class Search final : public JobSource {
 public:
  using SweeperFactory = std::function<std::shared_ptr<Sweeper>(const Config& node)>;

  /// start() calls `make_sweeper` with hydra.sweeper, and gives the sweeper `seed`. Warnings go to `repository`.
  Search(Space space, std::uint64_t seed, SweeperFactory make_sweeper, Repository& repository)
      : space_(std::move(space)), seed_(seed), make_sweeper_(std::move(make_sweeper)), repository_(repository) {}

  bool has_sweeper() const override { return true; }
  void sample(std::uint64_t most, const Visitor& visit) const override;
  std::optional<std::vector<std::string>> foresee(JobNumber) const override { return std::nullopt; }

  Plan start(const Composition& base) override;
  bool is_ready(JobNumber number) const override;
  void draw(JobEntry& job) override;
  void recall(const JobEntry& job) override;
  void settle(const JobEntry& job) override;
  /// Writes optimization_results.yaml.
  void conclude(const Results& results) const override;

 private:
  void add_trial(const JobEntry& job);
  double loss_of(const JobEntry& job);
  double pruned_loss_of(const JobEntry& job) const;
  void check_direction() const;

  Space space_;
  std::uint64_t seed_;
  SweeperFactory make_sweeper_;
  Repository& repository_;
  Composition base_;
  std::shared_ptr<Sweeper> sweeper_;
  Sweeper::Plan plan_;
  Objective objective_;
  bool is_objective_named_ = false;  // If not, it is the only metric that the trials have.
  std::vector<Trial> trials_;
  JobNumber first_unsettled_ = 0;
  int trials_without_objective_ = 0;
  std::set<std::string> metric_names_;
  std::set<JobNumber> done_earlier_;
};

}  // namespace ladon
