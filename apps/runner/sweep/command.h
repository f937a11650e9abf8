#pragma once

#include <string>
#include <vector>

#include "apps/runner/runnable.h"

namespace ladon {

/// `runnable` with the words after `--` as its job, if there are any.
Runnable with_command(Runnable runnable, std::vector<std::string> words);

/// The words with their `${...}` resolved in a job's config. Throws ConfigError.
std::vector<std::string> resolve_command(const std::vector<std::string>& words, const Config& config);
/// The same before the job has a folder, for the sake of the error.
void check_command(const std::vector<std::string>& words, Composition composition);

}  // namespace ladon
