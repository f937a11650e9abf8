#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <vector>

#include <ladon/group.h>

#include "core/process/signals.h"
#include "core/process/subprocess.h"
#include "core/ranks/rank_exit.h"

namespace ladon {

/// The ranks that this process has forked. None outlives this object, or this process.
class RankProcesses {
 public:
  using Announce = decltype(Rendezvous::announce);

  explicit RankProcesses(HeldSignals& signals);
  RankProcesses(const RankProcesses&) = delete;
  RankProcesses& operator=(const RankProcesses&) = delete;
  ~RankProcesses();

  /// Runs `work` in a new process, which exits without running the destructors of what was there before.
  void start(int rank, const std::function<void(const Announce&)>& work);

  /// Passes on the stop signals that have come, and returns the exits not returned before. It does not wait. A rank
  /// that has thrown stays alive until halt(), so that no peer sees its connections close and reports that first.
  std::vector<RankExit> collect();

  /// Ends the ranks and the processes that they leave behind, and returns the exits not returned before.
  std::vector<RankExit> halt();

 private:
  struct SharedReport;
  struct Rank {
    int number;
    std::shared_ptr<SharedReport> report;
    Subprocess process;
    bool is_collected = false;
    bool is_halted = false;
    bool was_suspended = false;
  };

  [[noreturn]] static void run_and_report(const std::function<void(const Announce&)>& work, SharedReport& report);
  static void report_failures_of_threads(SharedReport& report);
  RankExit exit_of(const Rank& rank) const;
  void send(int signal) const;
  bool try_reap_all();
  void kill_all();

  HeldSignals& signals_;
  std::vector<Rank> ranks_;
  int was_subreaper_ = 0;
  std::vector<pid_t> earlier_children_;
};

}  // namespace ladon
