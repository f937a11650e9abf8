#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/compose/composer.h"
#include "core/job/run_folder.h"

namespace ladon {

/// A composed job and what started it.
struct JobPlan {
  Composition composition;
  std::vector<std::string> command;  ///< For cmd.sh.
  /// Empty to take hydra.run.dir.
  std::filesystem::path folder;
  /// Whether the user asked to continue, and so accepts that the config has changed.
  bool resumes = false;
};

/// Takes the folder that `key` names, such as hydra.run.dir.
RunFolder claim_folder(const Composition& composition, std::string_view key);

/// Takes the job's folder, keeps what earlier runs left there, and writes the job's own files. It sets
/// hydra.runtime.output_dir in the plan, and adds what the log should say about it to `notes`.
RunFolder prepare_folder(JobPlan& plan, std::vector<std::string>& notes);

/// The plan of the job that was started in `folder`, with overrides of its values.
JobPlan plan_resume(const std::filesystem::path& folder, const std::vector<Override>& overrides,
                    const Resolvers& resolvers);

}  // namespace ladon
