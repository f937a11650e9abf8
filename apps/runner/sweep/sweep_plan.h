#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "apps/runner/job/run_job.h"
#include "core/sweep/grid.h"
#include "core/sweep/record.h"
#include "core/sweep/space.h"

namespace ladon {

/// `ladon.sweep.*`.
struct SweepSettings {
  bool fail_fast = false;
  int retries = 0;
  std::optional<double> timeout_s;
  double grace_s = 0;
};

/// A sweep that has been composed, and none of whose jobs has. Every method may throw ConfigError.
class SweepPlan {
 public:
  /// A job that is only looked at.
  struct Sample {
    JobNumber number;
    std::vector<std::string> overrides;
  };

  /// The record of a new sweep, without its tree. `program` is the command line without its overrides.
  static SweepRecord draft(Composer& composer, const std::vector<Override>& overrides, std::vector<std::string> program,
                           std::vector<std::string> command);

  SweepPlan(Composer& composer, SweepRecord record, Runnable runnable);

  SweepRecord& record() { return record_; }
  const SweepRecord& record() const { return record_; }
  const Runnable& runnable() const { return runnable_; }
  const Composition& base() const { return base_; }
  const SweepSettings& settings() const { return settings_; }
  /// A sweep has one of these two: a grid under Hydra's basic sweeper, and a space under any other.
  const std::optional<Grid>& grid() const { return grid_; }
  const std::optional<Space>& space() const { return space_; }

  const std::filesystem::path& folder() const { return folder_; }
  /// Gives the sweep its folder, which may differ from hydra.sweep.dir by a suffix or a move.
  void move_to(const std::filesystem::path& folder);
  /// Keeps the config files as they are now, in the record and for all later jobs.
  void freeze();

  /// Jobs that have the first `most` values of each parameter between them; all jobs of a grid that is no larger.
  std::vector<Sample> sample(std::uint64_t most) const;
  Composition compose_job(JobNumber number, const std::vector<std::string>& overrides) const;
  /// Throws the error that would stop the job before it starts.
  void check_job(const Composition& job) const;
  std::filesystem::path folder_of(const Composition& job) const;
  /// Sets the folder of a job that has not run before.
  JobPlan plan_job(JobEntry& entry) const;

  void print_warnings() const { composer_.print_warnings(); }

 private:
  std::vector<Override> all_overrides(const std::vector<std::string>& own) const;

  Composer& composer_;
  SweepRecord record_;
  Runnable runnable_;
  std::vector<Override> shared_;
  std::vector<Override> changes_;
  Composition base_;
  SweepSettings settings_;
  std::optional<Grid> grid_;
  std::optional<Space> space_;
  std::filesystem::path named_folder_;  // What hydra.sweep.dir says.
  std::filesystem::path folder_;
};

/// `ladon.objective`, or else the config's `optimized_metric`, and `ladon.direction`.
Goal read_goal(const Composition& composition);

/// "#3 : lr=0.1 seed=2", or the same as JSON.
std::string job_line(JobNumber number, const std::vector<std::string>& overrides, bool as_json = false);

}  // namespace ladon
