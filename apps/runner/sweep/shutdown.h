#pragma once

#include <chrono>
#include <optional>

#include "core/process/signals.h"

namespace ladon {

/// Takes the signals that come while a sweep runs, and times the grace between a stop signal and SIGKILL.
class Shutdown {
 public:
  explicit Shutdown(double grace_s) : grace_(grace_s) {}

  /// The signal that the running jobs should get now, or 0. A sweep that `is_halted` stops its jobs with SIGTERM.
  int signal_for_jobs(bool is_halted);
  bool has_begun() const { return begun_.has_value(); }
  /// Sleeps until a stop signal or SIGCHLD comes, or `longest` has passed.
  void wait(std::chrono::milliseconds longest);
  const HeldSignals& signals() const { return signals_; }

 private:
  /// Waits up to `longest` for a signal, and takes all that have come. Says whether there were any.
  bool take_signals(std::chrono::milliseconds longest);

  HeldSignals signals_;
  std::chrono::duration<double> grace_;
  std::optional<std::chrono::steady_clock::time_point> begun_;
  bool has_news_ = false;  // Whether a signal was taken since the last wait(), which must then not sleep.
};

}  // namespace ladon
