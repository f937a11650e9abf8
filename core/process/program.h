#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/error.h>

#include "core/process/subprocess.h"

// Running other programs. They are looked up in PATH, and no shell reads their arguments.

namespace ladon {

struct ProgramCall {
  std::vector<std::string> words;        ///< The program, and then its arguments.
  std::vector<std::string> environment;  ///< All of its variables, as NAME=VALUE.
};

/// A program could not be executed.
class CannotRun : public Error {
 public:
  CannotRun(const std::string& program, const std::string& why);

  std::string reason;  ///< Such as "No such file or directory".
};

/// Starts a program, or throws CannotRun. `prepare` runs in the child just before the exec, to set up its descriptors
/// and signals, and may call only what is safe in a signal handler.
Subprocess start_program(ProgramCall call, const ForkOptions& options, const std::function<void()>& prepare);

struct ProgramOutput {
  ExitStatus status;
  std::string out;
  std::string err;
};

/// Runs a program to its end without any input, or throws CannotRun. Neither Ctrl-C nor the death of this process cuts
/// it short. It is killed, with all that it has started, as soon as its standard error has the text `kill_on`.
ProgramOutput run_detached(ProgramCall call, std::string_view kill_on = {});

struct ProgramLimits {
  std::chrono::seconds time;
  std::size_t output_bytes;
};

/// Runs a program to its end without any input, or throws CannotRun. It dies with this process. If it passes a limit,
/// it is killed and Error is thrown.
ProgramOutput run_within(ProgramCall call, const ProgramLimits& limits);

}  // namespace ladon
