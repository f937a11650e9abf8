#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "plugins/launch/submitit_options.h"

namespace ladon::launch {

struct BatchScript {
  std::string text;
  /// The options again, for sbatch's command line. Only there do they outweigh the user's SBATCH_* variables, and can
  /// they hold a line break.
  std::vector<std::string> arguments;
};

/// The script of an array whose array task I runs `commands[I]`, at most `parallel` at once. Its output goes to
/// `logs`/ARRAY_TASK_log.out and .err.
BatchScript batch_script(const SlurmOptions& options, const std::vector<std::vector<std::string>>& commands,
                         std::size_t parallel, const std::filesystem::path& logs);

}  // namespace ladon::launch
