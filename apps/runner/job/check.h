#pragma once

#include <string>
#include <vector>

#include "apps/runner/runnable.h"
#include "registry/checker.h"

/// Finding a config's faults before anything runs. Nothing here opens a plugin or writes a file.
namespace ladon {

/// --check: every fault of one job, in its settings, its values and its targets, used or not.
std::vector<Fault> find_faults(const Composition& composition, const Runnable& runnable);
/// Those of one key of the whole tree, such as `uses.builds<Launcher>("hydra.launcher")`.
std::vector<Fault> find_faults(const Composition& composition, const Runnable& runnable, const Use& use);

/// Throws the first fault in what the runner itself reads, such as `ladon.nprocs`.
void check_settings(const Composition& composition, const Runnable& runnable);
/// The check before a run: throws one ConfigError with the faults that are certain to fail the job, if there are any.
void require_sound(const Composition& composition, const Runnable& runnable);
/// Throws one ConfigError that has all of `faults`, unless there are none.
void refuse_any(const std::vector<Fault>& faults);

}  // namespace ladon
