#include "apps/runner/sweep/sweep_progress.h"

#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include <ladon/log.h>

#include "apps/runner/sweep/sweep_plan.h"
#include "core/text/text.h"

namespace ladon {

SweepProgress::SweepProgress(const Scheduler::Counts& counts, const std::filesystem::path& folder, bool jobs_print)
    : progress_("jobs", counts.total, Progress::Unit::items, counts.done + counts.pruned) {
  const std::uint64_t left = counts.total - counts.done - counts.pruned;
  const std::string remaining = left < counts.total ? fmt::format("the remaining {} of ", left) : "";
  log::info(fmt::format("Running {}{} jobs in {}", remaining, counts.total, folder.string()));
  if (jobs_print) progress_.use_plain_lines();
}

void SweepProgress::update(const Scheduler::Counts& counts, std::uint64_t waiting) {
  waiting = std::min(waiting, counts.active);
  progress_.update(
      counts.done + counts.pruned + counts.failed,
      fmt::format("{} done, {}{} running, {}{} failed", counts.done,
                  counts.pruned > 0 ? fmt::format("{} pruned, ", counts.pruned) : "", counts.active - waiting,
                  waiting > 0 ? fmt::format("{} waiting, ", waiting) : "", counts.failed));
}

void SweepProgress::announce(const JobEntry& job) const {
  if (!is_bar() || isatty(STDOUT_FILENO) == 0) log::info(text::printable(job_line(job.number, job.overrides)));
}

void SweepProgress::announce_pruning(const JobEntry& job) const {
  if (!is_bar() || isatty(STDOUT_FILENO) == 0)
    log::info(text::printable(fmt::format("#{} {}", job.number, job.pruning)));
}

void SweepProgress::tell(const std::string& message) {
  progress_.hide();
  flush_output();
  std::cerr << message + '\n';
}

}  // namespace ladon
