#include "plugins/launch/tool.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include <fmt/format.h>

#include "core/config/text.h"
#include "core/job/descriptor.h"

namespace ladon::launch {
namespace {

std::string content_of(const Descriptor& file) {
  lseek(file.number(), 0, SEEK_SET);
  return file.read_all();
}

/// Without the user's filters for squeue, which would hide jobs, and without the variables of an allocation that ladon
/// itself runs in, which the new jobs would take for their own.
std::vector<char*> tool_environment() {
  const bool is_in_job = std::getenv("SLURM_JOB_ID") != nullptr;
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const bool is_the_jobs = is_in_job && variable.starts_with("SLURM_") && !variable.starts_with("SLURM_CONF") &&
                             !variable.starts_with("SLURM_JWT=");
    if (!is_the_jobs && !variable.starts_with("SQUEUE_")) kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

}  // namespace

ToolResult run_tool(const std::vector<std::string>& words) {
  const Descriptor out(memfd_create("out", MFD_CLOEXEC), "a buffer");
  const Descriptor err(memfd_create("err", MFD_CLOEXEC), "a buffer");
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
  return {status == 0, content_of(out), std::string(text::trim(content_of(err)))};
}

}  // namespace ladon::launch
