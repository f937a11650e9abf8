#pragma once

// Running chosen jobs of a sweep again. It takes two steps, so that a kill between them loses nothing: one line in the
// job's record makes it unfinished, and its next attempt moves the earlier files aside.

#include <filesystem>
#include <string>
#include <vector>

#include "core/sweep/record.h"

namespace ladon {

/// The jobs that --rerun names, as in "3,5-7", except for those that have never run. Throws ConfigError for any other
/// text, for a number that is not below `jobs`, and for a job that is running.
std::vector<JobEntry> choose_jobs(const std::filesystem::path& sweep, const std::string& choice, std::uint64_t jobs);

/// Makes a job unfinished, and keeps its outcome in JobEntry::earlier.
void queue_again(const std::filesystem::path& sweep, JobEntry job);

/// If the job `starts_afresh`, moves its files and checkpoints to `previous/N` in its folder. The caller records that.
void set_earlier_run_aside(const std::filesystem::path& sweep, JobEntry& job);

}  // namespace ladon
