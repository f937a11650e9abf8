#include "core/job/ranks.h"

#include <netinet/in.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/job/descriptor.h"

namespace ladon {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// How long a rank has between being asked to end and being killed.
constexpr auto grace = 2s;

std::string signal_name(int number) { return fmt::format("signal {} ({})", number, strsignal(number)); }

/// Listening before any rank starts means that no other program can take the port in between.
class Listener {
 public:
  Listener() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "a socket") {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t length = sizeof address;
    if (bind(socket_.number(), generic, length) != 0 || listen(socket_.number(), SOMAXCONN) != 0 ||
        getsockname(socket_.number(), generic, &length) != 0) {
      fail_with_errno("listen on 127.0.0.1");
    }
    port_ = ntohs(address.sin_port);
  }

  /// In a rank. Only rank 0 keeps the socket.
  Rendezvous hand_over(int rank, int size) && {
    Descriptor socket = std::move(socket_);
    return {
        .rank = rank, .size = size, .host = "127.0.0.1", .port = port_, .listener = rank == 0 ? socket.release() : -1};
  }

 private:
  Descriptor socket_;
  int port_ = 0;
};

/// Holds back the signals that the supervisor waits for, so that none is lost between two waits.
class HeldSignals {
 public:
  HeldSignals() : child_handler_(std::signal(SIGCHLD, SIG_DFL)) {
    sigemptyset(&held_);
    sigaddset(&held_, SIGCHLD);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&held_, number);  // As under nohup.
    }
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { release(); }

  void release() const {
    std::signal(SIGCHLD, child_handler_);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

  /// Waits a moment, or until a child ends. Returns a signal to stop, if one came.
  std::optional<int> wait() const {
    const timespec moment{.tv_nsec = std::chrono::nanoseconds(100ms).count()};
    const int number = sigtimedwait(&held_, nullptr, &moment);
    return number > 0 && number != SIGCHLD ? std::optional(number) : std::nullopt;
  }

 private:
  void (*child_handler_)(int);
  sigset_t held_{};
  sigset_t before_{};
};

/// What a failing rank leaves for the supervisor, before its message.
struct Report {
  Clock::time_point time;
  std::int64_t is_config_error;
};

struct Rank {
  Descriptor report{memfd_create("ladon-report", MFD_CLOEXEC), "a rank's report"};
  pid_t pid = 0;  // 0 once it has ended.
  int status = 0;
  bool was_asked_to_stop = false;

  /// Whether it ended abruptly, and not because it was asked to.
  bool crashed() const { return was_asked_to_stop ? WIFSIGNALED(status) && WTERMSIG(status) != SIGTERM : status != 0; }
};

/// The cores are shared out, as torchrun does, unless the user has chosen.
void limit_threads(int ranks) {
  cpu_set_t cores;
  if (ranks == 1 || sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  setenv("OMP_NUM_THREADS", std::to_string(std::max(CPU_COUNT(&cores) / ranks, 1)).c_str(), 0);
}

void flush_output() {
  std::cout.flush();
  std::fflush(nullptr);
}

/// It exits without running destructors: the supervisor owns what was there before the fork.
[[noreturn]] void be_rank(const std::function<void()>& work, const Descriptor& report) {
  const auto fail = [&](bool is_config_error, std::string_view message) {
    const Report header{Clock::now(), is_config_error};
    const std::string bytes = std::string(reinterpret_cast<const char*>(&header), sizeof header).append(message);
    std::ignore = write(report.number(), bytes.data(), bytes.size());
    flush_output();
    _exit(EXIT_FAILURE);
  };
  try {
    work();
  } catch (const ConfigError& error) {
    fail(true, error.what());
  } catch (const std::exception& error) {
    fail(false, error.what());
  } catch (...) {
    fail(false, "an exception that is no std::exception was thrown");
  }
  flush_output();
  _exit(EXIT_SUCCESS);
}

class Supervisor {
 public:
  Supervisor() = default;
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor() {
    send(SIGKILL);
    for (const Rank& rank : ranks_) {
      if (rank.pid > 0) waitpid(rank.pid, nullptr, 0);
    }
  }

  void start(const std::function<void()>& work) {
    flush_output();
    const pid_t supervisor = getpid();
    Rank& rank = ranks_.emplace_back();
    const pid_t pid = fork();
    if (pid < 0) fail_with_errno("start a rank");
    rank.pid = pid;
    if (pid > 0) return;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != supervisor) _exit(EXIT_FAILURE);
    signals_.release();
    be_rank(work, rank.report);
  }

  void watch() {
    while (is_any_running()) {
      if (const std::optional<int> signal = signals_.wait()) {
        stop(*signal);
        throw Interrupted(*signal);
      }
      reap();
      if (std::ranges::none_of(ranks_, &Rank::status)) continue;
      // The rank at fault may still be on its way out, so the cause is sought once all have gone.
      stop(SIGTERM);
      throw first_failure();
    }
  }

 private:
  bool is_any_running() const { return std::ranges::any_of(ranks_, &Rank::pid); }

  void send(int signal) const {
    for (const Rank& rank : ranks_) {
      if (rank.pid > 0) kill(rank.pid, signal);
    }
  }

  void reap() {
    for (Rank& rank : ranks_) {
      if (rank.pid > 0 && waitpid(rank.pid, &rank.status, WNOHANG) != 0) rank.pid = 0;
    }
  }

  /// The destructor kills those that are left after the grace, or after a second signal.
  void stop(int signal) {
    for (Rank& rank : ranks_) rank.was_asked_to_stop = rank.pid > 0;
    send(signal);
    for (const auto deadline = Clock::now() + grace; is_any_running() && Clock::now() < deadline && !signals_.wait();)
      reap();
  }

  /// One rank's failure makes its peers fail too. The cause is a rank that had no time to report, or else the first
  /// to have done so.
  RankFailure first_failure() const {
    std::optional<RankFailure> first;
    Clock::time_point earliest = Clock::time_point::max();
    for (const Rank& rank : ranks_) {
      const auto number = static_cast<int>(&rank - ranks_.data());

      lseek(rank.report.number(), 0, SEEK_SET);
      const std::string bytes = rank.report.read_all();
      if (bytes.size() < sizeof(Report)) {
        if (!rank.crashed()) continue;
        return {number, false,
                WIFSIGNALED(rank.status) ? "the process was ended by " + signal_name(WTERMSIG(rank.status))
                                         : fmt::format("the process exited with status {}", WEXITSTATUS(rank.status))};
      }
      Report report{};
      std::memcpy(&report, bytes.data(), sizeof report);
      if (report.time >= earliest) continue;
      earliest = report.time;
      first.emplace(number, report.is_config_error != 0, bytes.substr(sizeof report));
    }
    return *first;
  }

  HeldSignals signals_;
  std::vector<Rank> ranks_;
};

}  // namespace

Interrupted::Interrupted(int number) : std::runtime_error("stopped by " + signal_name(number)), signal(number) {}

void run_ranks(int count, const std::function<void(Rendezvous)>& body) {
  Supervisor supervisor;
  {
    std::optional<Listener> listener;
    if (count > 1) listener.emplace();
    for (int rank = 0; rank < count; ++rank) {
      supervisor.start([&] {
        limit_threads(count);
        body(listener ? std::move(*listener).hand_over(rank, count) : Rendezvous{});
      });
    }
  }
  supervisor.watch();
}

}  // namespace ladon
