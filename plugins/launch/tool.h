#pragma once

#include <string>
#include <vector>

namespace ladon::launch {

struct ToolResult {
  bool succeeded = false;
  std::string out;
  std::string error;  ///< Its standard error, or why it could not be run.
};

/// Runs one of SLURM's tools to its end, without a shell. It has a process group of its own, so that Ctrl-C cannot
/// leave ladon unsure whether a job was submitted.
ToolResult run_tool(const std::vector<std::string>& words);

}  // namespace ladon::launch
