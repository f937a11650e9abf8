#include "core/sweep/swept_job.h"

namespace ladon {

namespace fs = std::filesystem;

std::vector<std::pair<fs::path, JobEntry>> find_jobs_in(const fs::path& folder) {
  std::error_code absent;
  std::vector<std::pair<fs::path, JobEntry>> found;
  const fs::path place = fs::canonical(folder, absent);
  for (fs::path sweep = place.parent_path(); sweep.has_relative_path(); sweep = sweep.parent_path()) {
    if (!SweepRecord::is_in(sweep)) continue;
    for_each_job(sweep, [&](JobEntry job) {
      if (fs::equivalent(sweep / job.folder, place, absent)) found.emplace_back(sweep, std::move(job));
    });
  }
  return found;
}

std::optional<SweptJob> find_unfinished_job(const fs::path& folder) {
  for (const auto& [sweep, job] : find_jobs_in(folder)) {
    if (job.state != JobEntry::State::done) return {{sweep, job.number, job.state == JobEntry::State::pruned}};
  }
  return std::nullopt;
}

}  // namespace ladon
