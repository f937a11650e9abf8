#include "core/sweep/results/job_code.h"

#include <ladon/error.h>

#include "core/job/identity/code_record.h"
#include "core/sweep/record.h"

namespace ladon {

std::optional<CodeVersion> code_of_job(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  const CodeRecord own(folder / CodeRecord::of_job);
  std::optional<CodeVersion> found = own.latest();
  double last_start = found ? own.entries().back().since : 0;

  std::error_code absent;
  const fs::path place = fs::canonical(folder, absent);
  for (fs::path sweep = place; sweep.has_relative_path(); sweep = sweep.parent_path()) {
    const CodeRecord shared(sweep / CodeRecord::of_sweep);
    if (shared.entries().empty()) continue;
    try {
      for_each_job(sweep, [&](const JobEntry& job) {
        if (job.started <= last_start || !fs::equivalent(sweep / job.folder, place, absent)) return;
        found = shared.at(job.started);
        last_start = job.started;
      });
    } catch (const Error&) {
      continue;  // A damaged sweep says nothing about a job inside it.
    }
  }
  return found;
}

}  // namespace ladon
