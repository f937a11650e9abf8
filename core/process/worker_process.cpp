#include "core/process/worker_process.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include <ladon/error.h>

#include "core/process/signals.h"

namespace ladon {
namespace {

// A fork shares each open file's position, so two workers that seek and then read would get each other's bytes.
void reopen_files_for_reading() {
  const std::vector<std::filesystem::path> links(std::filesystem::directory_iterator("/proc/self/fd"), {});
  for (const std::filesystem::path& link : links) {
    const int number = std::stoi(link.filename());
    const int flags = fcntl(number, F_GETFL);
    const bool is_for_reading = number > STDERR_FILENO && (flags & O_ACCMODE) != O_WRONLY && (flags & O_APPEND) == 0;
    if (struct stat status{}; !is_for_reading || fstat(number, &status) != 0 || !S_ISREG(status.st_mode)) continue;
    const Descriptor own = Descriptor::open(link, flags & (O_ACCMODE | O_DIRECT));
    lseek(own.number(), lseek(number, 0, SEEK_CUR), SEEK_SET);
    dup3(own.number(), number, (fcntl(number, F_GETFD) & FD_CLOEXEC) != 0 ? O_CLOEXEC : 0);
  }
}

// The child inherits the mask and keeps it, so no stop signal reaches it, not even in its first moment.
class StopSignalsBlocked {
 public:
  StopSignalsBlocked() {
    sigset_t stops;
    sigemptyset(&stops);
    for (const int number : stop_signals) sigaddset(&stops, number);
    pthread_sigmask(SIG_BLOCK, &stops, &before_);
  }
  StopSignalsBlocked(const StopSignalsBlocked&) = delete;
  StopSignalsBlocked& operator=(const StopSignalsBlocked&) = delete;
  ~StopSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

pid_t fork_worker(const Descriptor& output, const std::function<void(const Descriptor&)>& work) {
  // A worker runs ahead as far as the pipe has room. If the system refuses this much, the pipe keeps its size.
  fcntl(output.number(), F_SETPIPE_SZ, 1 << 20);
  const StopSignalsBlocked blocked;
  return fork_child("start a worker", {}, [&] {
    reopen_files_for_reading();
    work(output);
    return EXIT_SUCCESS;
  });
}

}  // namespace

WorkerProcess::WorkerProcess(const std::function<void(const Descriptor&)>& work) : WorkerProcess(Pipe::open(), work) {}

WorkerProcess::WorkerProcess(Pipe pipe, const std::function<void(const Descriptor&)>& work)
    : process_(fork_worker(pipe.write_end, work)), input_(std::move(pipe.read_end)) {}

void WorkerProcess::read(std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::read(input_.number(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_with_errno("read from a worker");
    if (count == 0) throw Error("a worker " + process_.wait().describe());
    if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

}  // namespace ladon
