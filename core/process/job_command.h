#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "core/process/keeper.h"
#include "core/process/readers.h"
#include "core/process/subprocess.h"

namespace ladon {

/// The file in a job's folder that gets the output of its command, or all its output under the local launcher.
inline constexpr const char* output_file = "output.log";

struct CommandEnd {
  ExitStatus status;
  int stop_signal;  ///< The stop signal that came while the command ran, or 0.
};

/// Runs a program for one rank of the job in `folder`, with NAME=VALUE `variables` added to its environment. A stop
/// signal is passed on to it and to its descendants, and they all die with this process. `meanwhile` is called several
/// times a second while it runs. Throws Error if it cannot be started.
CommandEnd run_job_command(std::vector<std::string> words, std::vector<std::string> variables,
                           const std::filesystem::path& folder, int rank, Readers output_readers,
                           const std::function<void()>& meanwhile);

/// Does the same for a program that is already there and keeps its own output. `begin` tells it to do the job.
CommandEnd watch_job_command(Keeper& keeper, const Descendants& descendants, const std::function<void()>& begin,
                             const std::function<void()>& meanwhile);

}  // namespace ladon
