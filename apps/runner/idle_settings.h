#pragma once

#include <string>
#include <vector>

#include "apps/runner/runnable/runnable.h"
#include "registry/catalog.h"

// Finding the settings of the `hydra` and `ladon` nodes that a user has made, and that will have no effect. The
// functions that return diagnostics return warnings, and leave a setting that is wrong to the code that reads it.

namespace ladon {

/// An argument that its target accepts and never reads.
struct IdleArgument {
  Config node;
  std::string why;
};
/// Those of the target that `node` names, and of the targets among its arguments.
std::vector<IdleArgument> idle_arguments(const Config& node, Catalog& catalog);

/// Overrides that belong to the other mode, or that add a key which nothing reads. A config file serves both single
/// jobs and sweeps, so only the command line is judged by the mode.
std::vector<Diagnostic> idle_overrides(const Composition& composition, const std::vector<Override>& overrides);
/// A launcher or a sweeper in a job that is run without --multirun.
std::vector<Diagnostic> idle_without_multirun(const Composition& job);
/// Arguments that a sweep's launcher or sweeper does not read.
std::vector<Diagnostic> idle_in_sweep(const Config& launcher, const Config& sweeper, Catalog& catalog);
/// Settings of pruning in a sweep that has no pruner.
std::vector<Diagnostic> idle_without_pruner(const Composition& sweep);
/// What a job does not follow, whether it is single or swept.
std::vector<Diagnostic> idle_in_job(const Composition& job, const Runnable& runnable);

/// Prints a warning if ladon.nprocs asks for several ranks, and `starter` gives the job another number.
void warn_of_replaced_ranks(const Composition& job, int ranks, const std::string& starter);

}  // namespace ladon
