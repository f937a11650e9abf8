#include "core/process/signals.h"

#include <sys/signalfd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>

#include <fmt/format.h>

namespace ladon {
namespace {

using namespace std::chrono_literals;

/// A signal handler can reach nothing but a global.
struct {
  std::atomic<int> pending;
  std::atomic<bool> is_deferred;
  pid_t owner = 0;
  StopHandler::Role role = StopHandler::Role::alone;
  CtrlC ctrl_c;
  std::array<std::string, NSIG> last_words;
} handling;

void say(std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

bool is_ignored(int number) {
  struct sigaction action{};
  sigaction(number, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

void on_stop_signal(int number, siginfo_t* details, void*) {
  const int error_before = errno;
  // A child that the app has forked inherits this handler, but not the promise to stop.
  const bool is_owner = getpid() == handling.owner;
  const bool is_alone = is_owner && handling.role == StopHandler::Role::alone;
  const bool can_wait = is_owner && handling.is_deferred;
  const bool is_urgent = can_wait && is_alone && number == SIGINT && handling.ctrl_c.is_second(details->si_pid);
  if (can_wait && !is_urgent) {
    int none = 0;
    handling.pending.compare_exchange_strong(none, number);
  } else if (is_alone) {
    say(handling.last_words[static_cast<std::size_t>(number)]);
    _exit(128 + number);
  } else {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  errno = error_before;
}

Descriptor hold_signals(sigset_t& before) {
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGCHLD);
  for (const int number : stop_signals) {
    if (!is_ignored(number)) sigaddset(&held, number);
  }
  Descriptor queue(signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC), "a queue of signals");
  pthread_sigmask(SIG_BLOCK, &held, &before);
  return queue;
}

}  // namespace

std::string signal_name(int number) { return fmt::format("signal {} ({})", number, strsignal(number)); }

Interrupted::Interrupted(int number) : std::runtime_error("stopped by " + signal_name(number)), signal(number) {}

bool CtrlC::is_second(pid_t sender) {
  const auto now = std::chrono::steady_clock::now();
  if (first_sender_ >= 0) return now - first_time_ > (sender == first_sender_ ? 20ms : 1s);
  first_sender_ = sender;
  first_time_ = now;
  if (isatty(STDERR_FILENO) != 0) say("\nStopping; press Ctrl-C again to stop at once, without a checkpoint\n");
  return false;
}

StopHandler::StopHandler(Role role) {
  handling.pending = 0;
  handling.is_deferred = false;
  handling.owner = getpid();
  handling.role = role;
  handling.ctrl_c = {};

  struct sigaction action{};
  action.sa_sigaction = on_stop_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&action.sa_mask);
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    const int number = stop_signals[i];
    handling.last_words[static_cast<std::size_t>(number)] = fmt::format("error: {}\n", Interrupted(number).what());
    sigaction(number, is_ignored(number) ? nullptr : &action, &before_[i]);
  }
}

StopHandler::~StopHandler() {
  for (std::size_t i = 0; i < stop_signals.size(); ++i) sigaction(stop_signals[i], &before_[i], nullptr);
}

void defer_stop_signals() { handling.is_deferred = true; }
int pending_stop_signal() { return handling.pending; }

void signal_after(double seconds, int signal) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  const auto nanoseconds = std::max(static_cast<std::int64_t>(seconds * 1e9), std::int64_t{1});
  const itimerspec when{.it_value = {nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000}};
  timer_t timer{};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 || timer_settime(timer, 0, &when, nullptr) != 0)
    fail_with_errno("set a time limit");
}

std::thread thread_without_signals(std::function<void()> body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread thread(std::move(body));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

void unblock_all_signals() {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

HeldSignals::HeldSignals() : child_handler_(std::signal(SIGCHLD, SIG_DFL)), queue_(hold_signals(before_)) {}

int HeldSignals::take() {
  signalfd_siginfo details{};
  while (read(queue_.number(), &details, sizeof details) == sizeof details) {
    const auto number = static_cast<int>(details.ssi_signo);
    if (number == SIGCHLD) continue;
    if (number == SIGINT && ctrl_c_.is_second(static_cast<pid_t>(details.ssi_pid))) is_urgent_ = true;
    if (first_ == 0) first_ = number;
    return number;
  }
  return 0;
}

void HeldSignals::release() const {
  std::signal(SIGCHLD, child_handler_);
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

}  // namespace ladon
