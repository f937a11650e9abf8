#include "core/job/job_status.h"

#include <fcntl.h>

#include <ladon/error.h>
#include <ladon/files.h>

#include "core/config/interpolation/variables.h"
#include "core/process/crash_note.h"
#include "core/process/signals.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view done_line = "done\n";
constexpr std::string_view failed_line = "failed\n";

}  // namespace

std::optional<JobStatus> JobStatus::read(const fs::path& folder) {
  if (!fs::exists(folder / file)) return std::nullopt;
  const std::string content = read_file(folder / file);
  if (const std::size_t at = content.find(failed_line); at != std::string::npos)
    return {{State::failed, content.substr(at + failed_line.size())}};
  return {{content.ends_with(done_line) ? State::done : State::unfinished}};
}

void JobStatus::mark_done(const fs::path& folder) {
  Descriptor::open(folder / file, O_WRONLY | O_CREAT | O_APPEND).write_all(done_line);
}

void run_attempt(const fs::path& folder, const std::set<std::string>& secrets, const std::function<void()>& attempt) {
  replace_file(folder / JobStatus::file, "");
  const Descriptor status = Descriptor::open(folder / JobStatus::file, O_WRONLY | O_APPEND);
  const CrashNote note(status, std::string(failed_line));
  try {
    attempt();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    try {
      status.write_all(std::string(failed_line) + hide_variables(error.what(), secrets));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): on a full disk, the job's own error matters more.
    }
    throw;
  }
}

}  // namespace ladon
