#include "core/process/crash_note.h"

#include <array>
#include <csignal>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "core/process/subprocess.h"

namespace ladon {
namespace {

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

/// A signal handler can reach nothing but a global.
struct {
  pid_t owner = 0;  // A forked child inherits the handlers, but the note is not about it.
  int file = -1;
  std::array<std::string, NSIG> notes;  // By signal. The first is for exit().
  std::array<struct sigaction, NSIG> before{};
  std::array<char, 1 << 16> stack{};  // The handler needs its own after a stack overflow.
} crash;

void write_note(std::size_t cause) {
  if (std::exchange(crash.owner, 0) == getpid())
    std::ignore = write(crash.file, crash.notes[cause].data(), crash.notes[cause].size());
}

void on_crash(int number, siginfo_t* details, void*) {
  write_note(static_cast<std::size_t>(number));
  sigaction(number, &crash.before[static_cast<std::size_t>(number)], nullptr);
  // A faulting instruction is run again on return, but a signal that a process has sent does not come again by itself.
  if (details->si_code <= 0) std::raise(number);
}

}  // namespace

CrashNote::CrashNote(const Descriptor& file, const std::string& prefix) {
  [[maybe_unused]] static const int registered = std::atexit([] { write_note(0); });
  crash.owner = getpid();
  crash.file = file.number();
  crash.notes[0] = prefix + "the process called exit() before the job had returned";

  if (stack_t stack{}; sigaltstack(nullptr, &stack) == 0 && stack.ss_flags == SS_DISABLE) {
    stack = {.ss_sp = crash.stack.data(), .ss_size = crash.stack.size()};
    sigaltstack(&stack, nullptr);
  }
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : crash_signals) {
    const auto index = static_cast<std::size_t>(number);
    crash.notes[index] = prefix + "the process " + ExitStatus{.signal = number}.describe();
    sigaction(number, &action, &crash.before[index]);
  }
}

CrashNote::~CrashNote() {
  crash.owner = 0;
  for (const int number : crash_signals) sigaction(number, &crash.before[static_cast<std::size_t>(number)], nullptr);
}

}  // namespace ladon
