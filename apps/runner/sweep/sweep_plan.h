#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "apps/runner/job/run_job.h"
#include "core/sweep/definition.h"
#include "core/sweep/job_source.h"

namespace ladon {

/// A sweep's config, and the way from a job's overrides to its config and folder. Every method may throw ConfigError.
class SweepPlan {
 public:
  SweepPlan(Composer& composer, SweepRecord record, std::shared_ptr<const Runnable> runnable);

  SweepRecord& record() { return record_; }
  const SweepRecord& record() const { return record_; }
  const Runnable& runnable() const { return *runnable_; }
  const Composition& base() const { return base_; }
  const SweepSettings& settings() const { return settings_; }
  /// A grid under Hydra's basic sweeper, and a search under any other.
  JobSource& source() { return *source_; }
  const JobSource& source() const { return *source_; }

  const std::filesystem::path& folder() const { return folder_; }
  /// Gives the sweep its folder, which may differ from hydra.sweep.dir by a suffix or a move.
  void move_to(const std::filesystem::path& folder);
  /// Keeps the config files as they are now, in the record and for all later jobs.
  void freeze();

  Composition compose_job(const JobEntry& entry) const;
  /// Throws the error that would stop the job before it starts.
  void check_job(const Composition& job) const;
  std::filesystem::path folder_of(const Composition& job) const;
  /// Composes the job, and sets `entry.folder` if the job has not run before.
  JobPlan plan_job(JobEntry& entry) const;

  void print_warnings() const { composer_.print_warnings(); }

 private:
  std::vector<Override> all_overrides(const std::vector<std::string>& own) const;

  Composer& composer_;
  SweepRecord record_;
  std::shared_ptr<const Runnable> runnable_;
  std::vector<Override> shared_;
  std::vector<Override> changes_;
  Composition base_;
  SweepSettings settings_;
  std::shared_ptr<JobSource> source_;
  std::filesystem::path named_folder_;  // What hydra.sweep.dir says.
  std::filesystem::path folder_;
};

/// "#3 : lr=0.1 seed=2", or the same as JSON.
std::string job_line(JobNumber number, const std::vector<std::string>& overrides, bool as_json = false);

}  // namespace ladon
