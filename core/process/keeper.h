#pragma once

#include <functional>
#include <optional>

#include "core/process/descendants.h"
#include "core/process/descriptor.h"
#include "core/process/program.h"

namespace ladon {

/// Runs a program so that nothing that it starts outlives this process, even if this process gets SIGKILL.
///
/// The program's parent is a forked process, the keeper, which adopts the program's orphans and kills them all once
/// this process is gone. A process group would not do: the program has to stay in the terminal's foreground group,
/// which it may share with the rest of a pipeline, and its children may leave any group. The keeper inherits this
/// process's file locks, so no other ladon takes the job before the last of its processes has ended.
class Keeper {
 public:
  /// Starts the program as start_program does, or throws Error.
  Keeper(const ProgramCall& call, const Descendants& marked, const std::function<void()>& prepare);
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() { end_all(); }

  pid_t program() const { return program_; }
  /// Readable once the program has ended.
  int descriptor() const { return reports_.read_end.number(); }
  /// How the program has ended, or nothing while it runs.
  std::optional<ExitStatus> status();

  /// Kills the program and all that it has started, and waits until they are gone.
  void end_all();
  /// Lets the processes that the program has left behind live on.
  void dismiss() { keeper_.kill(); }

 private:
  int keep(const ProgramCall& call, const Descendants& marked, const std::function<void()>& prepare);

  Pipe lifeline_ = Pipe::open();  // Nothing is written to it. The keeper acts when it is closed.
  Pipe reports_ = Pipe::open();   // The program's pid and then its ExitStatus, or 0 and then an error message.
  pid_t owner_ = getpid();
  Subprocess keeper_;
  pid_t program_ = 0;
  std::optional<ExitStatus> status_;
};

}  // namespace ladon
