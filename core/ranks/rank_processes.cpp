#include "core/ranks/rank_processes.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <iterator>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/process/descriptor.h"

namespace ladon {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Kind = Ending::Kind;

/// It ends a process as SIGKILL would. But nothing else sends it, so a rank that was already dying shows as such.
int halt_signal() { return SIGRTMAX - 1; }

/// Orphans go to the first thread. The list is empty where the kernel keeps none.
std::vector<pid_t> children() {
  std::ifstream list(fmt::format("/proc/self/task/{}/children", getpid()));
  return {std::istream_iterator<pid_t>(list), {}};
}

bool is_suspended(pid_t pid) {
  siginfo_t details{};
  return waitid(P_PID, static_cast<id_t>(pid), &details, WSTOPPED | WNOHANG | WNOWAIT) == 0 && details.si_pid == pid;
}

template <std::size_t size>
void copy_text(std::string_view text, std::array<char, size>& to) {
  to[text.copy(to.data(), size - 1)] = '\0';
}

}  // namespace

/// Memory that a rank writes and its supervisor reads. It starts as zeros.
struct RankProcesses::Board {
  std::atomic<bool> has_ended;  // Set after the next three.
  Kind kind;
  int signal;
  std::array<char, 1 << 16> message;

  std::array<char, 64> last_call;
  bool last_call_is_collective;
  std::uint64_t collectives;
  Clock::rep last_call_time;
};

RankProcesses::RankProcesses(HeldSignals& signals) : signals_(signals), earlier_children_(children()) {
  prctl(PR_GET_CHILD_SUBREAPER, &was_subreaper_);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

RankProcesses::~RankProcesses() {
  send(SIGKILL);
  reap(0);
  prctl(PR_SET_CHILD_SUBREAPER, was_subreaper_);
}

void RankProcesses::start(int rank, const std::function<void(const Announce&)>& work) {
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail_with_errno("start a rank");
  const std::shared_ptr<Board> board(static_cast<Board*>(memory), [](Board* it) { munmap(it, sizeof(Board)); });

  flush_output();
  const pid_t supervisor = getpid();
  const pid_t pid = fork();
  if (pid < 0) fail_with_errno("start a rank");
  if (pid > 0) {
    ranks_.push_back({rank, board, pid});
    if (signals_.first() != 0) kill(pid, signals_.first());
    return;
  }

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(EXIT_FAILURE);
  const StopHandler handler(StopHandler::Role::supervised);
  signals_.release();
  // The supervisor's caller may itself hold these back.
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  be_rank(work, *board);
}

void RankProcesses::be_rank(const std::function<void(const Announce&)>& work, Board& board) {
  const auto note_failure = [&](Kind kind, std::string_view message) {
    board.kind = kind;
    copy_text(message, board.message);
  };
  try {
    work([&board](std::string_view name, Rendezvous::Call kind) {
      copy_text(name, board.last_call);
      board.last_call_is_collective = kind == Rendezvous::Call::collective;
      board.collectives += board.last_call_is_collective ? 1 : 0;
      board.last_call_time = Clock::now().time_since_epoch().count();
    });
    board.kind = Kind::finished;
  } catch (const Stopped& stop) {
    board.kind = Kind::stopped;
    board.signal = stop.signal;
  } catch (const ConfigError& error) {
    note_failure(Kind::misconfigured, error.what());
  } catch (const std::exception& error) {
    note_failure(Kind::threw, error.what());
  } catch (...) {
    note_failure(Kind::threw, "an exception that is no std::exception was thrown");
  }
  flush_output();
  board.has_ended = true;
  if (board.kind == Kind::finished || board.kind == Kind::stopped) _exit(EXIT_SUCCESS);
  kill(getppid(), SIGCHLD);
  while (true) pause();
}

Ending RankProcesses::ending_of(const Rank& rank) const {
  const Board& board = *rank.board;
  Ending ending{.rank = rank.number,
                .kind = Kind::crashed,
                .signal = signals_.first(),
                .last_call = board.last_call.data(),
                .last_call_is_collective = board.last_call_is_collective,
                .collectives = board.collectives,
                .since_last_call = std::chrono::duration_cast<std::chrono::milliseconds>(
                    Clock::now().time_since_epoch() - Clock::duration(board.last_call_time))};
  const int signal = WIFSIGNALED(rank.status) ? WTERMSIG(rank.status) : 0;
  if (board.has_ended) {
    ending.kind = board.kind;
    ending.message = board.message.data();
    if (board.kind == Kind::stopped) ending.signal = board.signal;
  } else if (signals_.is_urgent()) {
    ending.kind = Kind::cut_short;
    ending.signal = SIGINT;
  } else if (rank.was_suspended) {
    ending.kind = Kind::suspended;
    ending.message = "was suspended";
  } else if (std::ranges::find(stop_signals, signal) != stop_signals.end()) {
    ending.kind = Kind::cut_short;
    ending.signal = signal;
  } else if (rank.is_halted || signal == halt_signal()) {
    ending.kind = Kind::halted;
  } else {
    ending.message = signal != 0 ? "the process was ended by " + signal_name(signal)
                                 : fmt::format("the process exited with status {}", WEXITSTATUS(rank.status));
  }
  return ending;
}

void RankProcesses::send(int signal) const {
  for (const Rank& rank : ranks_) {
    if (rank.pid > 0) kill(rank.pid, signal);
  }
}

/// Says whether all are gone.
bool RankProcesses::reap(int options) {
  for (Rank& rank : ranks_) {
    if (rank.pid > 0 && waitpid(rank.pid, &rank.status, options) != 0) rank.pid = 0;
  }
  return std::ranges::none_of(ranks_, &Rank::pid);
}

std::vector<Ending> RankProcesses::collect() {
  while (const int signal = signals_.take()) send(signals_.is_urgent() ? SIGKILL : signal);
  reap(WNOHANG);
  std::vector<Ending> endings;
  for (Rank& rank : ranks_) {
    const bool lingers =
        rank.board->has_ended && rank.board->kind != Kind::finished && rank.board->kind != Kind::stopped;
    if ((rank.pid == 0 || lingers) && !std::exchange(rank.is_collected, true)) endings.push_back(ending_of(rank));
  }
  return endings;
}

std::vector<Ending> RankProcesses::halt() {
  for (Rank& rank : ranks_) {
    rank.was_suspended = rank.pid > 0 && is_suspended(rank.pid);
    if (rank.pid > 0) kill(rank.pid, rank.was_suspended ? SIGKILL : halt_signal());
  }
  for (const auto deadline = Clock::now() + 1s; !reap(WNOHANG) && Clock::now() < deadline; signals_.take())
    network::wait_for_any({signals_.descriptor()}, 20ms);

  for (Rank& rank : ranks_) rank.is_halted = rank.pid > 0;
  send(SIGKILL);
  reap(0);
  end_orphans();
  return collect();
}

/// Each that dies hands its own children to this process.
void RankProcesses::end_orphans() const {
  for (bool found = true; std::exchange(found, false);) {
    for (const pid_t child : children()) {
      if (std::ranges::find(earlier_children_, child) != earlier_children_.end() || kill(child, SIGKILL) != 0) continue;
      found = waitpid(child, nullptr, 0) == child || found;
    }
  }
}

}  // namespace ladon
