#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ladon {

/// In a job's folder: what a command has printed, or all that a job of the local launcher has.
inline constexpr const char* output_file = "output.log";

struct ChildEnd {
  int status;       ///< As from waitpid.
  int stop_signal;  ///< The one that came while it ran, or 0.
};

/// Runs a program for one rank of the job in `folder`, with NAME=VALUE `variables` added to its environment. A stop
/// signal is passed on to it and to its descendants. Throws Error if it cannot be started.
ChildEnd run_child(std::vector<std::string> words, std::vector<std::string> variables,
                   const std::filesystem::path& folder, int rank);

}  // namespace ladon
