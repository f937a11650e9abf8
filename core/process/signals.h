#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <csignal>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>

#include "core/process/descriptor.h"

namespace ladon {

/// The signals that ask a job to stop. One that the process was started to ignore, as under nohup, stays ignored.
inline constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

/// "signal 2 (Interrupt)".
std::string signal_name(int number);

/// A signal asked ladon to stop, and the ranks have ended.
class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(int number);

  int signal;
};

/// What Job::stop throws. It is not a std::exception, so that an app's handlers let it pass.
struct Stopped {
  int signal;
};

/// Tells a second Ctrl-C from an echo of the first, which comes when a parent passes on a signal that the terminal
/// also sent, or when a program signals both its child and the child's group. Safe in a signal handler.
class CtrlC {
 public:
  /// Call it for each SIGINT. For the first, it tells the user what a second would do.
  bool is_second(pid_t sender);

 private:
  std::chrono::steady_clock::time_point first_time_;
  pid_t first_sender_ = -1;
};

/// While it lives, a stop signal ends this process at once. After defer_stop_signals(), the signal is only noted.
class StopHandler {
 public:
  enum class Role : bool {
    alone,       ///< The process is ladon itself: it counts Ctrl-Cs, and reports the signal as it exits.
    supervised,  ///< It is a forked rank, whose supervisor does both.
  };

  explicit StopHandler(Role role);
  StopHandler(const StopHandler&) = delete;
  StopHandler& operator=(const StopHandler&) = delete;
  ~StopHandler();

 private:
  std::array<struct sigaction, stop_signals.size()> before_{};
};

/// Promises that this process will look at pending_stop_signal() and stop by itself.
void defer_stop_signals();
/// The first stop signal that was noted, or 0.
int pending_stop_signal();

/// Sends this process a signal later. The kernel keeps the time, so that holds also if the process hangs.
void signal_after(double seconds, int signal);
/// Starts a thread that never takes a signal, so that each reaches the thread that handles it or waits for it.
std::thread thread_without_signals(std::function<void()> body);

/// For a forked child, which inherits the signals that its parent has blocked. Safe in a signal handler.
void unblock_all_signals();

/// Blocks the stop signals and SIGCHLD, so that a supervisor can wait for them along with its sockets.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { release(); }

  /// Readable when a signal has come.
  int descriptor() const { return queue_.number(); }
  /// The next stop signal that has come, or 0.
  int take();
  /// The first that take() returned, or 0.
  int first() const { return first_; }
  /// Whether take() has seen a second Ctrl-C.
  bool is_urgent() const { return is_urgent_; }

  /// Lets signals through again, as a forked child must.
  void release() const;

 private:
  void (*child_handler_)(int);
  sigset_t before_{};
  Descriptor queue_;
  CtrlC ctrl_c_;
  int first_ = 0;
  bool is_urgent_ = false;
};

}  // namespace ladon
