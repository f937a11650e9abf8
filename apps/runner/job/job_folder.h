#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/compose/composer.h"
#include "core/job/run_folder.h"

namespace ladon {

/// What a job writes into this file of its folder is the last that it prints.
constexpr const char* summary_file = "summary.md";

/// A composed job and what started it.
struct JobPlan {
  Composition composition;
  std::vector<std::string> command;  ///< For cmd.sh.
  /// Empty to take hydra.run.dir.
  std::filesystem::path folder;
  /// Whether the user asked to continue, and so accepts that the config has changed.
  bool resumes = false;
  /// Whether an earlier run's own files stay even without a checkpoints/last, for a program that keeps its
  /// checkpoints elsewhere.
  bool keeps_files = false;
  /// Called once the folder is taken and before any rank is forked, in the process that took it. It may be empty.
  std::function<void(const std::filesystem::path&)> on_folder;

  /// Applies an override of a value, as if it had been on the command line.
  void apply(const Override& override);
};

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

  const std::filesystem::path& path() const { return folder_.path(); }
  /// What the log should say about the folder.
  const std::vector<std::string>& notes() const { return notes_; }

  bool has_checkpoint() const { return folder_.checkpoint_time().has_value(); }
  /// Whether the checkpoint that is there was written under another config.
  bool config_changed() const { return checkpoint_time_ && aside_ && folder_.checkpoint_time() == checkpoint_time_; }
  /// After a failure. If the job was resumed with changes and has written no checkpoint since, the folder goes back
  /// to describing the checkpoint that it has.
  void take_back_changes() const;

 private:
  void start_afresh(const JobPlan& plan, std::vector<std::string> own_files);
  void continue_from_checkpoint(JobPlan& plan, std::vector<std::string> own_files);

  RunFolder folder_;
  std::optional<std::filesystem::file_time_type> checkpoint_time_;
  std::optional<std::filesystem::path> aside_;
  std::vector<std::string> notes_;
};

/// The plan of the job that was started in `folder`, with overrides of its values.
JobPlan plan_resume(const std::filesystem::path& folder, const std::vector<Override>& overrides, detail::Scope scope);

}  // namespace ladon
