#pragma once

#include <functional>
#include <memory>
#include <string>

#include <ladon/error.h>

#include "apps/runner/script/script_call.h"
#include "core/process/job_command.h"
#include "core/process/keeper.h"

namespace ladon {

/// A script that waits at its `main()` call and answers requests. apps/python/ladon/_script/server.py is its side.
///
/// Each request has a connection of its own, which is passed over a socket that the script has inherited. So the jobs
/// that this process forks can ask too, and one that is killed disturbs no other. A request is a line of the wire
/// format with a `name`, and its answer is a line with a `value` or an `error`.
class ScriptProcess {
 public:
  /// Starts the script. Throws Error if its Python cannot be run.
  explicit ScriptProcess(const ScriptCall& call);
  ScriptProcess(const ScriptProcess&) = delete;
  ScriptProcess& operator=(const ScriptProcess&) = delete;
  /// A script that still waits exits, without running the code after its `main()` call.
  ~ScriptProcess();

  bool is_waiting() const { return is_waiting_; }
  /// Whether this is the process that has started the script, and not a fork of it.
  bool is_own_child() const { return owner_ == getpid(); }

  /// Throws ConfigError with an exception of the script's, or if the script has ended.
  Value ask(std::string_view name, Map request = {});
  /// Has the script run a job, and watches over it as run_job_command does.
  CommandEnd run_job(Map start, const std::function<void()>& meanwhile);
  /// Lets `main()` return, and waits for the script's end. Throws Error if the rest of the script fails.
  void run_to_end();

 private:
  struct Sockets {
    static Sockets open();

    Descriptor own;
    Descriptor other;
  };

  Descriptor send(std::string_view name, Map request) const;
  [[noreturn]] void refuse_ended();

  std::string name_;
  pid_t owner_ = getpid();
  Sockets channel_ = Sockets::open();
  Descendants descendants_{"/", owner_};
  std::unique_ptr<Keeper> keeper_;
  bool has_answered_ = false;
  bool is_waiting_ = true;
};

/// An exception of the script's, as server.py describes it. It has no origin.
Diagnostic diagnostic_of(const Value& error);

}  // namespace ladon
