#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "apps/runner/job/job_folder.h"
#include "apps/runner/runnable/runnable.h"

// Asking on a terminal for the `???` values that a job reads. An answer counts as one more override, so it shows in
// cmd.sh and in Hydra's files, and --resume has it.

namespace ladon {

/// Whether this job's `???` may be asked for: not in a sweep, and not for another program, which may fill them in.
bool takes_questions(const Composition& composition, const Runnable& runnable);

/// Asks for the values that the job is certain to read, if they are all that is wrong with its config.
void ask_before_start(JobPlan& plan, const Runnable& runnable);

/// For Scope::ask in a rank. The first rank to read a value asks, and the others find the answer in the run folder.
std::function<Value(const std::string& key)> ask_while_running(std::filesystem::path folder, detail::Scope scope);

}  // namespace ladon
