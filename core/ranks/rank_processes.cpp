#include "core/ranks/rank_processes.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include <ladon/error.h>

#include "core/process/this_process.h"

namespace ladon {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Kind = Ending::Kind;

/// It ends a process as SIGKILL would. But nothing else sends it, so a rank that was already dying shows as such.
int halt_signal() { return SIGRTMAX - 1; }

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

RankProcesses::RankProcesses(HeldSignals& signals) : signals_(signals), earlier_children_(this_process::children()) {
  prctl(PR_GET_CHILD_SUBREAPER, &was_subreaper_);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

RankProcesses::~RankProcesses() {
  kill_all();
  prctl(PR_SET_CHILD_SUBREAPER, was_subreaper_);
}

void RankProcesses::start(int rank, const std::function<void(const Announce&)>& work) {
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail_with_errno("start a rank");
  const std::shared_ptr<Board> board(static_cast<Board*>(memory), [](Board* it) { munmap(it, sizeof(Board)); });

  Subprocess process(fork_child("start a rank", {}, [&]() -> int {
    const StopHandler handler(StopHandler::Role::supervised);
    signals_.release();
    unblock_all_signals();  // The supervisor's caller may have blocked some too.
    be_rank(work, *board);
  }));
  if (signals_.first() != 0) process.send(signals_.first());
  ranks_.push_back({rank, board, std::move(process)});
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
  const int signal = rank.process.status().signal;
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
    ending.message = "the process " + rank.process.status().describe();
  }
  return ending;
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

std::vector<Ending> RankProcesses::collect() {
  while (const int signal = signals_.take()) send(signals_.is_urgent() ? SIGKILL : signal);
  try_reap_all();
  std::vector<Ending> endings;
  for (Rank& rank : ranks_) {
    const bool lingers =
        rank.board->has_ended && rank.board->kind != Kind::finished && rank.board->kind != Kind::stopped;
    if ((rank.process.pid() == 0 || lingers) && !std::exchange(rank.is_collected, true))
      endings.push_back(ending_of(rank));
  }
  return endings;
}

std::vector<Ending> RankProcesses::halt() {
  for (Rank& rank : ranks_) {
    rank.was_suspended = rank.process.is_suspended();
    rank.process.send(rank.was_suspended ? SIGKILL : halt_signal());
  }
  for (const auto deadline = Clock::now() + 1s; !try_reap_all() && Clock::now() < deadline; signals_.take())
    wait_for_input({signals_.descriptor()}, 20ms);

  for (Rank& rank : ranks_) rank.is_halted = rank.process.pid() != 0;
  kill_all();
  end_orphans();
  return collect();
}

/// Each that dies hands its own children to this process.
void RankProcesses::end_orphans() const {
  for (bool found = true; std::exchange(found, false);) {
    for (const pid_t child : this_process::children()) {
      if (std::ranges::count(earlier_children_, child) == 0 && Subprocess(child).kill()) found = true;
    }
  }
}

}  // namespace ladon
