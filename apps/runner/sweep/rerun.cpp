#include "apps/runner/sweep/rerun.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/job/metrics_files.h"
#include "core/job/run_folder.h"
#include "core/sweep/pruning/curve_record.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

struct JobRange {
  JobNumber first;
  JobNumber last;
};

std::vector<JobRange> parse_job_ranges(const std::string& choice, std::uint64_t jobs) {
  std::vector<JobRange> ranges;
  for (const std::string& part : text::split(text::replace_all(choice, "#", ""), ',')) {
    const std::vector<std::string> ends = text::split(part, '-');
    const auto first = text::parse<JobNumber>(text::trim(ends.front()));
    const auto last = text::parse<JobNumber>(text::trim(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last)
      fail({}, fmt::format("expected job numbers such as 3,5-7 after --rerun, found '{}'", text::printable(choice)));
    if (*last >= jobs)
      fail({}, fmt::format("there is no job #{} to run again: the sweep has {}, from #0", *last, jobs));
    ranges.push_back({*first, *last});
  }
  return ranges;
}

}  // namespace

std::vector<JobEntry> choose_jobs(const fs::path& sweep, const std::string& choice, std::uint64_t jobs) {
  const std::vector<JobRange> ranges = parse_job_ranges(choice, jobs);
  std::vector<JobEntry> chosen;
  for_each_job(sweep, [&](JobEntry job) {
    const auto has_it = [&](const JobRange& range) { return range.first <= job.number && job.number <= range.last; };
    if (std::ranges::none_of(ranges, has_it)) return;
    if (job.state == JobEntry::State::running)
      fail({}, fmt::format("job #{} is still running", job.number), {"wait for it or stop it, and then run it again"});
    if ((job.attempts > 0 || job.is_final()) && !job.starts_afresh) chosen.push_back(std::move(job));
  });
  return chosen;
}

void queue_again(const fs::path& sweep, JobEntry job) {
  job.earlier.push_back({job.state, std::move(job.metrics), job.folder});
  JobFile(sweep, job.number)
      .append({.number = job.number,
               .state = JobEntry::State::queued,
               .overrides = std::move(job.overrides),
               .point = std::move(job.point),
               .folder = std::move(job.folder),
               .attempts = job.attempts,
               .earlier = std::move(job.earlier),
               .starts_afresh = true});
}

void set_earlier_run_aside(const fs::path& sweep, JobEntry& job) {
  if (!job.starts_afresh) return;
  const RunFolder folder(sweep / job.folder, RunFolder::Naming::chosen);
  const std::optional<fs::path> aside = folder.clear({results_file, curves_file, "checkpoints"});
  // If nothing is left to move, an attempt that was killed has moved it.
  const fs::path place = aside ? aside->lexically_relative(folder.path()) : "previous";
  job.earlier.back().folder = (job.folder / place).lexically_normal().string();
  fs::remove(CurveRecord::file(sweep, job.number));
  job.starts_afresh = false;
}

}  // namespace ladon
