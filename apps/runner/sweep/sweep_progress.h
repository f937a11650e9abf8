#pragma once

#include <string>

#include <ladon/progress.h>

#include "core/sweep/scheduler.h"

namespace ladon {

/// What a running sweep prints: its progress bar, and the lines that must stay clear of the bar.
class SweepProgress {
 public:
  /// Logs how many jobs will run. If the jobs print to the terminal too, the progress comes in plain lines.
  SweepProgress(const Scheduler::Counts& counts, const std::filesystem::path& folder, bool jobs_print);

  /// `waiting` of the active jobs are in a cluster's queue, and have not started.
  void update(const Scheduler::Counts& counts, std::uint64_t waiting);
  /// Draws the last update now.
  void show() { progress_.show(); }
  bool is_bar() const { return progress_.is_bar(); }

  /// Logs the line of a job that starts, unless it would land on the same terminal as the bar.
  void announce(const JobEntry& job) const;
  void announce_pruning(const JobEntry& job) const;
  /// Prints on standard error.
  void tell(const std::string& message);

 private:
  Progress progress_;
};

}  // namespace ladon
