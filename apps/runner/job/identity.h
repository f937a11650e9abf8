#pragma once

// A job's identity is all that decides its result: its config, its command, the environment variables that it reads,
// and its data. How it is launched and logged is no part of it.

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "apps/runner/job/job_plan.h"
#include "core/job/identity/job_inputs.h"
#include "core/job/run_folder.h"

namespace ladon {

/// The digests of those of `names` that belong to the identity. hydra.job.env_set outweighs the environment.
JobInputs::Digests variable_digests(const Composition& composition, const std::set<std::string>& names);

/// How a job differs from the earlier one in its folder.
struct IdentityChanges {
  /// For each key that differs, "KEY: was A, is B".
  std::vector<std::string> config;
  std::vector<std::string> keys;  ///< The same without the values.
  bool has_other_command = false;
  /// The command, the variables and the files.
  std::vector<Change> inputs;
  /// What the job's record of its inputs starts with, if it goes on from the earlier job's checkpoint.
  JobInputs continued;

  bool empty() const { return config.empty() && inputs.empty(); }
};

/// `variables` are the digests for `plan`. A folder of release 0.1 has no record of variables and files, so only its
/// config and its command are compared.
IdentityChanges compare_identity(const std::filesystem::path& folder, const JobRecord& earlier, const JobPlan& plan,
                                 const JobInputs::Digests& variables);

}  // namespace ladon
