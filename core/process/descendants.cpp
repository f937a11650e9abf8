#include "core/process/descendants.h"

#include <sys/stat.h>

#include <charconv>
#include <csignal>
#include <fstream>
#include <thread>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/process/descriptor.h"

namespace ladon {

namespace fs = std::filesystem;

Descendants::Descendants(const fs::path& folder, std::optional<int> rank) : is_one_rank_(rank.has_value()) {
  // The inode stays when the folder is moved, and differs in a copy. It is part of the variable's name, so that a ladon
  // within a job adds its mark and does not replace the outer one.
  struct stat facts{};
  if (stat(folder.c_str(), &facts) != 0) fail_with_errno("read", folder);
  mark_ = fmt::format("LADON_JOB_{:X}_{:X}={}", facts.st_dev, facts.st_ino, rank ? std::to_string(*rank) : "");
}

std::vector<pid_t> Descendants::find() const {
  std::vector<pid_t> found;
  std::error_code ignored;
  for (fs::directory_iterator item("/proc", ignored); item != fs::directory_iterator(); item.increment(ignored)) {
    const std::string name = item->path().filename().string();
    pid_t pid = 0;
    if (std::from_chars(name.data(), name.data() + name.size(), pid).ec != std::errc() || pid == getpid()) continue;
    std::ifstream environment(item->path() / "environ");
    for (std::string variable; std::getline(environment, variable, '\0');) {
      if (is_one_rank_ ? variable == mark_ : variable.starts_with(mark_)) found.push_back(pid);
    }
  }
  return found;
}

void Descendants::end() const {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  // A process may start another before it dies, so the search is repeated until it finds none.
  for (std::vector<pid_t> left = find(); !left.empty(); left = find()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw Error(fmt::format("the process {} of this job cannot be ended", left[0]));
    for (const pid_t pid : left) kill(pid, SIGKILL);
    std::this_thread::sleep_for(2ms);
  }
}

}  // namespace ladon
