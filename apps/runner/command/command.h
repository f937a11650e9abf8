#pragma once

#include <string>
#include <vector>

#include "apps/runner/runnable.h"

namespace ladon {

/// `runnable` with the words after `--` as its job, if there are any.
Runnable with_command(Runnable runnable, std::vector<std::string> words);

/// Throws ConfigError if a `${...}` in the words cannot be resolved. The job needs no folder yet.
void check_command(const std::vector<std::string>& words, Composition composition);

}  // namespace ladon
