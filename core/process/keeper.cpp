#include "core/process/keeper.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>

#include "core/process/signals.h"

namespace ladon {
namespace {

using namespace std::chrono_literals;

template <class Plain>
void send_plain(const Descriptor& pipe, const Plain& value) {
  std::ignore = write(pipe.number(), &value, sizeof value);
}

/// Waits for a value. Empty if the pipe is closed first.
template <class Plain>
std::optional<Plain> receive_plain(const Descriptor& pipe) {
  Plain value{};
  ssize_t count = 0;
  do {
    count = read(pipe.number(), &value, sizeof value);
  } while (count < 0 && errno == EINTR);
  return count == sizeof value ? std::optional(value) : std::nullopt;
}

/// Reaps the children that have ended, and leaves `program` to its owner.
void reap_orphans(pid_t program) {
  for (siginfo_t end{}; waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) == 0; end = {}) {
    if (end.si_pid == 0 || end.si_pid == program) return;
    waitpid(end.si_pid, nullptr, 0);
  }
}

}  // namespace

Keeper::Keeper(const ProgramCall& call, const Descendants& marked, const std::function<void()>& prepare)
    : keeper_(fork_child("run '" + call.words[0] + "'", {.may_outlive_parent = true},
                         [&] { return keep(call, marked, prepare); })) {
  close(reports_.write_end.release());
  // Without a report the keeper was killed, perhaps after it had started the program. status() then says so.
  const std::optional<pid_t> started = receive_plain<pid_t>(reports_.read_end);
  if (started == 0) throw Error(reports_.read_end.read_all());
  program_ = started.value_or(keeper_.pid());
}

/// The body of the keeper's process.
int Keeper::keep(const ProgramCall& call, const Descendants& marked, const std::function<void()>& prepare) try {
  close(lifeline_.write_end.release());
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  HeldSignals signals;
  Subprocess program = start_program(call, {}, prepare);
  // Under another name and in another session, the keeper survives `killall ladon` and a signal to ladon's group.
  prctl(PR_SET_NAME, "job-keeper");
  setsid();
  send_plain(reports_.write_end, program.pid());

  while (!wait_for_input({lifeline_.read_end.number()}, 0ms)) {
    // A program that signals its parent means ladon.
    while (const int signal = signals.take()) {
      if (getppid() == owner_) kill(owner_, signal);
    }
    if (program.pid() != 0 && program.try_reap()) send_plain(reports_.write_end, program.status());
    reap_orphans(program.pid());
    wait_for_input({lifeline_.read_end.number(), signals.descriptor()}, 1s);
  }
  program.kill();
  kill_children();
  marked.end();  // For a kernel that does not list a process's children.
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  const std::string_view message = error.what();
  send_plain(reports_.write_end, pid_t{0});
  std::ignore = write(reports_.write_end.number(), message.data(), message.size());
  return EXIT_FAILURE;
}

std::optional<ExitStatus> Keeper::status() {
  // If the keeper has ended without a report, the program has been killed with it.
  if (!status_ && wait_for_input({descriptor()}, 0ms))
    status_ = receive_plain<ExitStatus>(reports_.read_end).value_or(ExitStatus{.signal = SIGKILL});
  return status_;
}

void Keeper::end_all() {
  if (keeper_.pid() == 0) return;
  close(lifeline_.write_end.release());
  keeper_.wait();
}

}  // namespace ladon
