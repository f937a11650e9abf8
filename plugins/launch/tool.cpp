#include "plugins/launch/tool.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/files.h>

#include "core/text/text.h"

namespace ladon::launch {
namespace {

/// A file in memory for one of a tool's streams. Unlike a pipe, it never makes the tool wait.
class Capture {
 public:
  Capture() {
    if (number_ < 0) throw Error("cannot create a buffer: " + std::generic_category().message(errno));
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() { close(number_); }

  int number() const { return number_; }
  std::string content() const { return read_file(fmt::format("/proc/self/fd/{}", number_)); }

 private:
  int number_ = memfd_create("output", MFD_CLOEXEC);
};

/// Without the user's filters, which would hide jobs, and without the variables of an allocation that ladon itself
/// runs in, which the new jobs would take for their own.
std::vector<char*> tool_environment() {
  constexpr std::array for_the_user = {"SQUEUE_", "SCANCEL_", "SBATCH_WAIT="};
  const bool is_in_job = std::getenv("SLURM_JOB_ID") != nullptr;
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const bool is_the_jobs = is_in_job && variable.starts_with("SLURM_") && !variable.starts_with("SLURM_CONF") &&
                             !variable.starts_with("SLURM_JWT=");
    if (!is_the_jobs &&
        std::ranges::none_of(for_the_user, [&](const char* start) { return variable.starts_with(start); }))
      kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

}  // namespace

ToolResult run_tool(const std::vector<std::string>& words) {
  const Capture out;
  const Capture err;
  std::vector<char*> argv;
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, out.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, err.number(), STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv[0], &files, &attributes, argv.data(), tool_environment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    return {.complaint = fmt::format("cannot run {}: {}", words[0], std::generic_category().message(error))};

  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return {status == 0, out.content(), std::string(text::trim(err.content()))};
}

}  // namespace ladon::launch
