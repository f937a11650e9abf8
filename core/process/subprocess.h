#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ladon {

/// How a process ended.
struct ExitStatus {
  int code = 0;    ///< What it passed to exit().
  int signal = 0;  ///< The signal that ended it, or 0 if it exited.

  bool is_success() const { return code == 0 && signal == 0; }
  /// "exited with status 1" or "was ended by signal 9 (Killed)".
  std::string describe() const;
};

struct ForkOptions {
  /// The child leads a process group of its own, which the terminal's Ctrl-C does not reach.
  bool leads_group = false;
  /// Otherwise the kernel kills the child when the thread that forked it dies.
  bool may_outlive_parent = false;
};

/// Forks, and returns the child's pid. The child runs `body` and exits with its result. It runs no destructors, since
/// the parent owns what was there before, and `body` must not throw. If the fork fails, throws Error: "cannot
/// <action>: <reason>".
pid_t fork_child(std::string_view action, const ForkOptions& options, const std::function<int()>& body);

/// Owns a child of this process. The destructor kills a child that is still there, and waits for it.
class Subprocess {
 public:
  /// If the child `leads_group`, the rest of its group is killed whenever it ends.
  explicit Subprocess(pid_t pid, bool leads_group = false) : pid_(pid), leads_group_(leads_group) {}
  Subprocess(Subprocess&& other) noexcept
      : pid_(std::exchange(other.pid_, 0)), leads_group_(other.leads_group_), status_(other.status_) {}
  ~Subprocess() { kill(); }

  /// 0 once the child has been reaped.
  pid_t pid() const { return pid_; }
  /// How the child ended. It has a meaning only once the child has been reaped.
  ExitStatus status() const { return status_; }
  /// Whether a signal such as SIGSTOP has suspended the child.
  bool is_suspended() const;

  /// Returns false if the child has been reaped, or cannot be signalled. Only SIGKILL goes to its whole group.
  bool send(int signal) const;
  /// Reaps the child if it has ended, and returns whether it is gone. It does not wait.
  bool try_reap();
  ExitStatus wait();
  /// Kills the child and reaps it. Returns false if there was nothing to kill.
  bool kill();

 private:
  void reap(int options);

  pid_t pid_;
  bool leads_group_;
  ExitStatus status_;
};

/// Kills and reaps this process's children, except those that are `spared`. If this process is a subreaper, each one
/// that dies passes its own children to it, and those are killed too.
void kill_children(const std::vector<pid_t>& spared = {});

}  // namespace ladon
