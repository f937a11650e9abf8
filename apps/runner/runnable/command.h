#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apps/runner/runnable/runnable.h"

namespace ladon {

/// A runnable for the program that `words`, the words after `--`, name. Without words, `runnable` itself.
std::shared_ptr<const Runnable> with_command(std::shared_ptr<const Runnable> runnable, std::vector<std::string> words);

}  // namespace ladon
