#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/runner/job/run_job.h"
#include "apps/runner/sweep/shared_settings.h"
#include "core/sweep/definition.h"
#include "core/sweep/sources/job_source.h"

namespace ladon {

/// A sweep's config, and the way from a job's overrides to its config and folder. Every method may throw ConfigError.
class SweepPlan {
 public:
  SweepPlan(Composer& composer, SweepRecord record, std::shared_ptr<const Runnable> runnable);

  SweepRecord& record() { return record_; }
  const SweepRecord& record() const { return record_; }
  const Runnable& runnable() const { return *runnable_; }
  const Composition& base() const { return base_; }
  /// The base, if there is no job or the first does not compose.
  const Composition& first_job() const { return first_job_; }
  const SweepSettings& settings() const { return settings_; }
  /// A grid under Hydra's basic sweeper, and a search under any other.
  JobSource& source() { return *source_; }
  const JobSource& source() const { return *source_; }

  const std::filesystem::path& folder() const { return folder_; }
  /// Gives the sweep its folder, which may differ from hydra.sweep.dir by a suffix or a move.
  void move_to(const std::filesystem::path& folder);
  /// Keeps the config files as they are now, in the record and for all later jobs.
  void freeze();

  /// Refuses a job that changes a setting of the whole sweep. A resumed sweep has begun as it is, so there it warns.
  Composition compose_job(const JobEntry& entry) const;
  /// Throws the error that would stop the job before it starts.
  void check_job(const Composition& job) const;
  std::filesystem::path folder_of(const Composition& job) const;
  /// Composes the job, and sets `entry.folder` if the job has not run before.
  JobPlan plan_job(JobEntry& entry) const;

  /// What the launcher is built from: hydra.launcher of the first job.
  Config launcher_settings() const;
  /// hydra.launcher of this job, if the sweep's launcher reads it.
  std::optional<Config> launcher_settings(const Composition& job) const;
  /// Throws the error that the launcher would find in the job's own settings.
  void check_launcher_settings(const Composition& job) const;

  /// Queues a warning for each setting that will have no effect. `overrides` are those that the user has just given.
  void note_idle_settings(const std::vector<Override>& overrides) const;
  void warn(const std::vector<Diagnostic>& warnings) const;
  void print_warnings() const { composer_.print_warnings(); }
  std::vector<std::string> take_warnings() const { return composer_.repository().take_warnings(); }

 private:
  Composition compose_unchecked(const JobEntry& entry) const;
  Config launcher_node(Composition job) const;
  std::vector<Override> all_overrides(const std::vector<std::string>& own) const;

  Composer& composer_;
  SweepRecord record_;
  std::shared_ptr<const Runnable> runnable_;
  std::vector<Override> shared_;
  std::vector<Override> changes_;
  Composition base_;
  Composition first_job_;
  std::optional<SharedSettings> shared_settings_;
  SweepSettings settings_;
  std::shared_ptr<JobSource> source_;
  std::filesystem::path named_folder_;  // What hydra.sweep.dir says.
  std::filesystem::path folder_;
};

/// "#3 : lr=0.1 seed=2", or the same as JSON.
std::string job_line(JobNumber number, const std::vector<std::string>& overrides, bool as_json = false);

}  // namespace ladon
