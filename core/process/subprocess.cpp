#include "core/process/subprocess.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "core/process/descriptor.h"
#include "core/process/signals.h"
#include "core/process/this_process.h"

namespace ladon {
namespace {

/// Calls waitid for one child. The result's si_pid is 0 if the child has nothing to report, and -1 if it is unknown.
siginfo_t wait_for(pid_t pid, int options) {
  siginfo_t event{};
  while (event.si_pid == 0 && waitid(P_PID, static_cast<id_t>(pid), &event, options) != 0) {
    if (errno != EINTR) event.si_pid = -1;
  }
  return event;
}

}  // namespace

std::string ExitStatus::describe() const {
  return signal != 0 ? "was ended by " + signal_name(signal) : "exited with status " + std::to_string(code);
}

pid_t fork_child(std::string_view action, const ForkOptions& options, const std::function<int()>& body) {
  flush_output();
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) fail_with_errno(action);
  if (options.leads_group) setpgid(child, 0);  // Both processes call it, since either may run first.
  if (child > 0) return child;

  if (!options.may_outlive_parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);  // The parent has died before the call above.
  }
  _exit([&]() noexcept { return body(); }());
}

bool Subprocess::is_suspended() const { return pid_ > 0 && wait_for(pid_, WSTOPPED | WNOHANG | WNOWAIT).si_pid > 0; }

bool Subprocess::send(int signal) const {
  return pid_ > 0 && ::kill(leads_group_ && signal == SIGKILL ? -pid_ : pid_, signal) == 0;
}

bool Subprocess::try_reap() {
  reap(WNOHANG);
  return pid_ == 0;
}

ExitStatus Subprocess::wait() {
  reap(0);
  return status_;
}

bool Subprocess::kill() {
  if (!send(SIGKILL)) return false;
  wait();
  return true;
}

void Subprocess::reap(int options) {
  // The child stays a zombie at first, so that its group's number cannot be reused before the group is killed.
  const siginfo_t end = pid_ > 0 ? wait_for(pid_, WEXITED | WNOWAIT | options) : siginfo_t{};
  if (end.si_pid == 0) return;
  if (end.si_pid > 0) {
    if (leads_group_) send(SIGKILL);
    wait_for(pid_, WEXITED);
    (end.si_code == CLD_EXITED ? status_.code : status_.signal) = end.si_status;
  }
  pid_ = 0;
}

void kill_children(const std::vector<pid_t>& spared) {
  for (bool found = true; std::exchange(found, false);) {
    for (const pid_t child : this_process::children()) {
      if (std::ranges::count(spared, child) == 0 && Subprocess(child).kill()) found = true;
    }
  }
}

}  // namespace ladon
