#include "core/process/standard_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <initializer_list>

namespace ladon {
namespace {

std::atomic<bool> is_output_discarded;

bool lacks_reader(int stream) {
  pollfd state{.fd = stream};
  return poll(&state, 1, 0) > 0 && (state.revents & (POLLERR | POLLHUP)) != 0;
}

/// Safe in a signal handler.
void lead_to_nothing(int stream) {
  const int nothing = open("/dev/null", O_RDWR);
  if (nothing < 0 || nothing == stream) return;
  dup2(nothing, stream);
  close(nothing);
}

void on_broken_pipe(int) {
  const int error_before = errno;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (!lacks_reader(stream)) continue;
    lead_to_nothing(stream);
    if (stream == STDOUT_FILENO) is_output_discarded = true;
  }
  errno = error_before;
}

}  // namespace

void tolerate_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) lead_to_nothing(stream);
  }
  struct sigaction action{};
  sigaction(SIGPIPE, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return;  // The program, or its parent, has made its own choice.
  action.sa_handler = on_broken_pipe;
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
}

bool has_output_lost_its_reader() { return is_output_discarded || lacks_reader(STDOUT_FILENO); }

}  // namespace ladon
