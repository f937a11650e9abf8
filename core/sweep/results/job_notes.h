#pragma once

// A sweep's table can hold results that were not made alike: a resume has changed a value or the command, or a file or
// a variable has changed between two jobs. The jobs that this concerns get a note, which every form of the table shows.
//
// What cannot be found again from the jobs' folders, or only by their owner, is kept in `.ladon/jobs/notes.jsonl`.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/sweep/record.h"

namespace ladon {

/// Jobs by number, each with the number of the attempt that is meant. A note lapses when its job runs again.
using Attempts = std::map<JobNumber, int>;
/// The keys complete a sentence that starts with the jobs, as in "ran with an earlier command".
using JobNotes = std::map<std::string, Attempts>;

/// The note for a job whose folder has since been used by cmd.sh or --resume, without the sweep.
inline constexpr const char* ran_outside_sweep = "ran again outside the sweep; the table has the earlier result";

/// Adds `notes` to those that the sweep's folder keeps.
void keep_job_notes(const std::filesystem::path& sweep, const JobNotes& notes);
/// The notes for those of `jobs` that are done: the kept ones, and what the records of their inputs show.
JobNotes find_job_notes(const std::filesystem::path& sweep, const std::vector<JobEntry>& jobs);

/// "ran before SUBJECT changed".
std::string ran_before_change(const std::string& subject);
/// "job #3", or "jobs #0-2, #5".
std::string spell_jobs(const Attempts& jobs);

}  // namespace ladon
