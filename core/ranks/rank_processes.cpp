#include "core/ranks/rank_processes.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>

#include <ladon/error.h>

#include "core/process/this_process.h"

namespace ladon {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Kind = RankExit::Kind;

/// The signal with which a supervisor ends its ranks. Unlike SIGKILL it has no other sender, so a rank that was already
/// being killed is not mistaken for one that was halted.
int halt_signal() { return SIGRTMAX - 1; }

template <std::size_t size>
void copy_text(std::string_view text, std::array<char, size>& to) {
  to[text.copy(to.data(), size - 1)] = '\0';
}

}  // namespace

/// Memory that a rank writes and its supervisor reads. It starts as zeros.
struct RankProcesses::SharedReport {
  /// The first thread that calls it ends the rank. One that has failed waits to be halted.
  [[noreturn]] void end(Kind how, std::string_view why = {}, int stop_signal = 0) {
    if (!is_ending.exchange(true)) {
      kind = how;
      signal = stop_signal;
      copy_text(why, message);
      flush_output();
      has_ended = true;
      if (how == Kind::finished || how == Kind::stopped) _exit(EXIT_SUCCESS);
      kill(getppid(), SIGCHLD);
    }
    while (true) pause();
  }

  [[noreturn]] void end_with_current_exception() {
    try {
      std::rethrow_exception(std::current_exception());
    } catch (const Stopped& stop) {
      end(Kind::stopped, {}, stop.signal);
    } catch (const ConfigError& error) {
      end(Kind::misconfigured, error.what());
    } catch (const std::exception& error) {
      end(Kind::threw, error.what());
    } catch (...) {
      end(Kind::threw, "an exception that is no std::exception was thrown");
    }
  }

  std::atomic<bool> is_ending;
  std::atomic<bool> has_ended;  // Set only once the next three members are written.
  Kind kind;
  int signal;
  std::array<char, 1 << 16> message;

  std::array<char, 64> last_call;
  bool last_call_is_collective;
  std::uint64_t collectives;
  Clock::rep last_call_time;
};

RankProcesses::RankProcesses(HeldSignals& signals) : signals_(signals), earlier_children_(this_process::children()) {
  prctl(PR_GET_CHILD_SUBREAPER, &was_subreaper_);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

RankProcesses::~RankProcesses() {
  kill_all();
  prctl(PR_SET_CHILD_SUBREAPER, was_subreaper_);
}

void RankProcesses::start(int rank, const std::function<void(const Announce&)>& work) {
  void* memory = mmap(nullptr, sizeof(SharedReport), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail_with_errno("start a rank");
  const std::shared_ptr<SharedReport> report(static_cast<SharedReport*>(memory),
                                             [](SharedReport* it) { munmap(it, sizeof(SharedReport)); });

  Subprocess process(fork_child("start a rank", {}, [&]() -> int {
    const StopHandler handler(StopHandler::Role::supervised);
    signals_.release();
    unblock_all_signals();  // The supervisor's caller may have blocked some too.
    run_and_report(work, *report);
  }));
  if (signals_.first() != 0) process.send(signals_.first());
  ranks_.push_back({rank, report, std::move(process)});
}

void RankProcesses::run_and_report(const std::function<void(const Announce&)>& work, SharedReport& report) {
  report_failures_of_threads(report);
  try {
    work([&report](std::string_view name, Rendezvous::Call kind) {
      copy_text(name, report.last_call);
      report.last_call_is_collective = kind == Rendezvous::Call::collective;
      report.collectives += report.last_call_is_collective ? 1 : 0;
      report.last_call_time = Clock::now().time_since_epoch().count();
    });
  } catch (...) {
    report.end_with_current_exception();
  }
  report.end(Kind::finished);
}

// NCCL reports a time-out by throwing in a thread of its own. That would abort the rank that waited, which would then
// be blamed for a crash.
void RankProcesses::report_failures_of_threads(SharedReport& report) {
  static SharedReport* own_report;
  static pid_t own_process;
  static std::terminate_handler earlier;
  own_report = &report;
  own_process = getpid();
  earlier = std::set_terminate([] {
    const bool is_other_thread = getpid() == own_process && gettid() != own_process;
    if (is_other_thread && std::current_exception()) own_report->end_with_current_exception();
    earlier();
  });
}

RankExit RankProcesses::exit_of(const Rank& rank) const {
  const SharedReport& report = *rank.report;
  RankExit rank_exit{.rank = rank.number,
                     .kind = Kind::crashed,
                     .signal = signals_.first(),
                     .last_call = report.last_call.data(),
                     .last_call_is_collective = report.last_call_is_collective,
                     .collectives = report.collectives,
                     .since_last_call = std::chrono::duration_cast<std::chrono::milliseconds>(
                         Clock::now().time_since_epoch() - Clock::duration(report.last_call_time))};
  const int signal = rank.process.status().signal;
  if (report.has_ended) {
    rank_exit.kind = report.kind;
    rank_exit.message = report.message.data();
    if (report.kind == Kind::stopped) rank_exit.signal = report.signal;
  } else if (signals_.is_urgent()) {
    rank_exit.kind = Kind::cut_short;
    rank_exit.signal = SIGINT;
  } else if (rank.was_suspended) {
    rank_exit.kind = Kind::suspended;
    rank_exit.message = "was suspended";
  } else if (std::ranges::find(stop_signals, signal) != stop_signals.end()) {
    rank_exit.kind = Kind::cut_short;
    rank_exit.signal = signal;
  } else if (rank.is_halted || signal == halt_signal()) {
    rank_exit.kind = Kind::halted;
  } else {
    rank_exit.message = "the process " + rank.process.status().describe();
  }
  return rank_exit;
}

void RankProcesses::send(int signal) const {
  for (const Rank& rank : ranks_) rank.process.send(signal);
}

/// Returns whether all ranks are gone.
bool RankProcesses::try_reap_all() {
  bool are_gone = true;
  for (Rank& rank : ranks_) are_gone = rank.process.try_reap() && are_gone;
  return are_gone;
}

void RankProcesses::kill_all() {
  send(SIGKILL);
  for (Rank& rank : ranks_) rank.process.wait();
}

std::vector<RankExit> RankProcesses::collect() {
  while (const int signal = signals_.take()) send(signals_.is_urgent() ? SIGKILL : signal);
  try_reap_all();
  std::vector<RankExit> exits;
  for (Rank& rank : ranks_) {
    const bool lingers =
        rank.report->has_ended && rank.report->kind != Kind::finished && rank.report->kind != Kind::stopped;
    if ((rank.process.pid() == 0 || lingers) && !std::exchange(rank.is_collected, true)) exits.push_back(exit_of(rank));
  }
  return exits;
}

std::vector<RankExit> RankProcesses::halt() {
  for (Rank& rank : ranks_) {
    rank.was_suspended = rank.process.is_suspended();
    rank.process.send(rank.was_suspended ? SIGKILL : halt_signal());
  }
  for (const auto deadline = Clock::now() + 1s; !try_reap_all() && Clock::now() < deadline; signals_.take())
    wait_for_input({signals_.descriptor()}, 20ms);

  for (Rank& rank : ranks_) rank.is_halted = rank.process.pid() != 0;
  kill_all();
  kill_children(earlier_children_);  // This process has adopted what the ranks have left behind.
  return collect();
}

}  // namespace ladon
