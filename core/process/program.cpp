#include "core/process/program.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

#include <fmt/format.h>

#include "core/process/descriptor.h"
#include "core/process/signals.h"

namespace ladon {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// A file in memory for a program's output. Unlike a pipe, it never makes the program wait for a reader.
Descriptor output_buffer() { return {memfd_create("output", MFD_CLOEXEC), "a buffer"}; }

std::string read_from_start(const Descriptor& file) {
  lseek(file.number(), 0, SEEK_SET);
  return file.read_all();
}

/// Searches the start of a file that a program is writing, and leaves the offset that they share alone.
bool mentions(const Descriptor& file, std::string_view text) {
  std::array<char, 16384> start{};
  const ssize_t size = pread(file.number(), start.data(), start.size(), 0);
  return size > 0 && std::string_view(start.data(), static_cast<std::size_t>(size)).find(text) != std::string::npos;
}

}  // namespace

CannotRun::CannotRun(const std::string& program, const std::string& why)
    : Error(fmt::format("cannot run '{}': {}", program, why)), reason(why) {}

Subprocess start_program(ProgramCall call, const ForkOptions& options, const std::function<void()>& prepare) {
  const std::vector<char*> argv = pointers_to(call.words);
  const std::vector<char*> envp = pointers_to(call.environment);
  // A successful exec closes the pipe. After a failed one, the child writes errno into it.
  Pipe failure = Pipe::open();
  const auto execute = [&] {
    prepare();
    execvpe(argv[0], argv.data(), envp.data());
    std::ignore = write(failure.write_end.number(), &errno, sizeof(int));
    return EXIT_FAILURE;
  };
  Subprocess child(fork_child(fmt::format("run '{}'", call.words[0]), options, execute));
  close(failure.write_end.release());
  if (int error = 0; read(failure.read_end.number(), &error, sizeof error) > 0)
    throw CannotRun(call.words[0], std::generic_category().message(error));
  return child;
}

ProgramOutput run_detached(ProgramCall call, std::string_view kill_on) {
  const Descriptor nothing = Descriptor::open("/dev/null", O_RDONLY);
  const Descriptor out = output_buffer();
  const Descriptor err = output_buffer();
  Subprocess child = start_program(std::move(call), {.leads_group = true, .may_outlive_parent = true}, [&] {
    dup2(nothing.number(), STDIN_FILENO);
    dup2(out.number(), STDOUT_FILENO);
    dup2(err.number(), STDERR_FILENO);
    unblock_all_signals();
  });
  while (!kill_on.empty() && !child.try_reap()) {
    if (mentions(err, kill_on)) kill(-child.pid(), SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return {child.wait(), read_from_start(out), read_from_start(err)};
}

ProgramOutput run_within(ProgramCall call, const ProgramLimits& limits) {
  using Clock = std::chrono::steady_clock;
  const std::string program = call.words[0];
  const Descriptor nothing = Descriptor::open("/dev/null", O_RDONLY);
  Pipe output = Pipe::open();
  const Descriptor err = output_buffer();
  Subprocess child = start_program(std::move(call), {}, [&] {
    dup2(nothing.number(), STDIN_FILENO);
    dup2(output.write_end.number(), STDOUT_FILENO);
    dup2(err.number(), STDERR_FILENO);
    unblock_all_signals();
  });
  close(output.write_end.release());

  const Clock::time_point deadline = Clock::now() + limits.time;
  std::string out;
  std::array<char, 65536> bytes{};
  for (bool is_open = true; is_open || !child.try_reap();) {
    if (Clock::now() > deadline) throw Error(fmt::format("'{}' took more than {} s", program, limits.time.count()));
    if (!is_open) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    } else if (wait_for_input({output.read_end.number()}, std::chrono::milliseconds(100))) {
      const ssize_t size = read(output.read_end.number(), bytes.data(), bytes.size());
      is_open = size != 0;
      if (size > 0) out.append(bytes.data(), static_cast<std::size_t>(size));
      if (out.size() > limits.output_bytes)
        throw Error(fmt::format("'{}' printed more than {} bytes", program, limits.output_bytes));
    }
  }
  return {child.status(), std::move(out), read_from_start(err)};
}

}  // namespace ladon
