#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "apps/runner/job/job_plan.h"
#include "core/job/identity/job_inputs.h"
#include "core/job/run_folder.h"

namespace ladon {

/// If a job writes this file in its folder, ladon prints it after the metrics.
constexpr const char* summary_file = "summary.md";

/// Writes what describes a job into its folder: the record, cmd.sh and Hydra's files.
void describe_job(const JobPlan& plan, const std::filesystem::path& folder);

/// Takes the folder that hydra.run.dir or hydra.sweep.dir names.
RunFolder claim_folder(const Composition& composition, RunFolder::Holder holder);

/// The folder of a job that is about to run.
class JobFolder {
 public:
  /// Takes the folder, keeps what earlier runs left there, writes the job's own files, and sets
  /// hydra.runtime.output_dir in the plan. Throws ConfigError if the folder's checkpoint is not this job's.
  explicit JobFolder(JobPlan& plan);
  JobFolder(const JobFolder&) = delete;
  JobFolder& operator=(const JobFolder&) = delete;
  ~JobFolder() { folder_.mark_end(); }

  const std::filesystem::path& path() const { return folder_.path(); }
  /// What the log should say about the folder.
  const std::vector<std::string>& notes() const { return notes_; }
  /// What the user must hear, whatever the log's settings are.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Whether the job has an earlier attempt's files to continue from.
  bool is_resumed() const { return keeps_files_ || has_checkpoint(); }
  bool has_checkpoint() const { return folder_.checkpoint_time().has_value(); }
  /// Whether the checkpoint that is there was written under another config, or with other inputs.
  bool config_changed() const { return checkpoint_time_ && aside_ && folder_.checkpoint_time() == checkpoint_time_; }
  /// Call it after a failure. If the job was resumed with changes and has written no checkpoint since, the folder goes
  /// back to describing the checkpoint that it has.
  void take_back_changes() const;

 private:
  void start_afresh(const JobPlan& plan, const JobInputs& inputs, std::vector<std::string> own_files);
  void continue_from_checkpoint(JobPlan& plan, JobInputs& inputs, std::vector<std::string> own_files);
  void copy_curves_aside() const;
  void record_code(const JobPlan& plan);

  RunFolder folder_;
  std::optional<std::filesystem::file_time_type> checkpoint_time_;
  bool keeps_files_;
  std::optional<std::filesystem::path> aside_;
  std::vector<std::string> notes_;
  std::vector<std::string> warnings_;
};

}  // namespace ladon
