#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "core/compose/composer.h"

namespace ladon {

/// A composed job and what started it.
struct JobPlan {
  Composition composition;
  std::vector<std::string> command;  ///< ladon's own command line, for cmd.sh.
  /// The run folder; empty to take hydra.run.dir.
  std::filesystem::path folder;
  /// Whether the user asked to continue, and so accepts that the config has changed.
  bool resumes = false;
  /// Whether an earlier run's own files stay even without a checkpoints/last, for a program that keeps its
  /// checkpoints elsewhere.
  bool keeps_files = false;
  /// Whether they also stay for a job that does not resume. Only the earlier run's description and result move then.
  bool inherits_files = false;
  /// False for a job of a sweep, since the sweep keeps one record of the code for all its jobs.
  bool records_code = true;
  /// Called once the folder is taken and before any rank is forked, in the process that took it. It may be empty.
  std::function<void(const std::filesystem::path&)> on_folder;

  /// Runnable::description, for the job's record. run_job sets it.
  Value script;

  /// Applies an override of a value, as if it had been on the command line.
  void apply(const Override& override);
};

/// The plan of the job that was started in `folder`, with overrides of its values.
JobPlan plan_resume(const std::filesystem::path& folder, const std::vector<Override>& overrides, detail::Scope scope);

}  // namespace ladon
