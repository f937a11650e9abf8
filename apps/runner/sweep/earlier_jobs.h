#pragma once

// What a sweep says about the jobs that have already run in its folder. It speaks in ladon's own process, since most
// launchers send a job's output to a file.

#include <filesystem>
#include <optional>

#include "apps/runner/sweep/sweep_plan.h"

namespace ladon {

/// For a new sweep in the folder of an earlier one. Throws ConfigError if a job would meet the checkpoint of a job with
/// another identity, while the earlier sweep can still be resumed. Otherwise it warns of what has changed.
void compare_with_earlier_sweep(SweepPlan sweep, const std::filesystem::path& folder);

/// For a resumed sweep: warns of the variables and files that have changed since its jobs ran.
void warn_of_changed_inputs(const SweepPlan& sweep, const std::filesystem::path& folder);

/// Records the code that the sweep's jobs run with from now on. If it has changed since the sweep last ran, this warns
/// and keeps a note for the jobs that ran before.
void record_sweep_code(const SweepPlan& sweep, const std::filesystem::path& folder);

/// Warns of what --resume has changed between the two records, and keeps a note for the jobs that ran before. With
/// `only_job`, the change holds for that job alone, which therefore gets the note.
void note_amendments(const SweepRecord& before, const SweepRecord& after, const std::filesystem::path& folder,
                     std::optional<JobNumber> only_job);

/// For a single job that has taken `folder`. If that is the folder of a sweep's job, this warns that the sweep does not
/// get the result, and keeps a note beside the result that the sweep has.
void note_run_outside_sweep(const std::filesystem::path& folder);

}  // namespace ladon
