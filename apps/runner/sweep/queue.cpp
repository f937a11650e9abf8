#include "apps/runner/sweep/queue.h"

#include <algorithm>

#include <fmt/format.h>

#include "apps/runner/sweep/worker.h"
#include "core/process/job_command.h"
#include "core/sweep/failure_report.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// A job's name may depend on its overrides.
std::string log_name(const SweepPlan& sweep, const JobEntry& job) try {
  return sweep.compose_job(job).whole().get<std::string>("hydra.job.name") + ".log";
} catch (const ConfigError&) {
  return output_file;  // The job's failure is about to be reported, and this error would hide it.
}

}  // namespace

SweepQueue::SweepQueue(SweepPlan& sweep, const JobSource::Plan& plan, bool shows_output)
    : sweep_(sweep),
      shows_output_(shows_output),
      shutdown_(sweep.settings().grace_s),
      scheduler_(sweep.folder(), sweep.source(), plan, sweep.settings()),
      progress_(std::in_place, scheduler_.counts(), sweep.folder(), shows_output) {}

void SweepQueue::close() {
  stop_signal();  // Takes a signal that came after the launcher last asked.
  progress_->update(scheduler_.counts(), waiting_);
  progress_->show();
  progress_.reset();
  constexpr std::uint64_t most_jobs_for_page = 500;  // A larger page would delay the sweep's end.
  has_page_ = page_.finish(!is_interrupted() && sweep_.record().jobs <= most_jobs_for_page);
  if (is_interrupted()) throw Interrupted(shutdown_.signals().first());
  scheduler_.require_success();
}

std::optional<JobNumber> SweepQueue::take() {
  while (std::optional<JobEntry> job = stop_signal() == 0 ? scheduler_.next() : std::nullopt) {
    try {
      last_taken_.emplace(job->number, sweep_.plan_job(*job));
      sweep_.check_launcher_settings(last_taken_->second.composition);
    } catch (const ConfigError& error) {
      report(scheduler_.reject(*job, error.what()), {});
      continue;
    }
    tell_warnings();
    scheduler_.activate(*job);
    progress_->announce(*job);
    return job->number;
  }
  return std::nullopt;
}

void SweepQueue::finish(JobNumber job, const Ending& ending) {
  const JobEntry entry = JobFile(sweep_.folder(), job).read();
  if (entry.state == JobEntry::State::running || entry.state == JobEntry::State::pruned)
    sweep_.runnable().end_leftover_processes(sweep_.folder() / entry.folder);
  if (const auto failure = scheduler_.finish(entry, ending.how, stop_signal() != 0)) report(*failure, ending.log);
  page_.poll();
  if (entry.state == JobEntry::State::pruned) {
    progress_->announce_pruning(entry);
  } else if (!entry.pruning.empty() && unjudged_reasons_.insert(entry.pruning).second) {
    tell(fmt::format("warning: the pruner could not judge job #{}: {}", job, entry.pruning));
  }
  tell_warnings();
}

std::optional<Config> SweepQueue::launcher_settings(JobNumber job) const {
  if (last_taken_ && last_taken_->first == job) return sweep_.launcher_settings(last_taken_->second.composition);
  return sweep_.launcher_settings(sweep_.compose_job(JobFile(sweep_.folder(), job).read()));
}

void SweepQueue::tell_warnings() {
  for (const std::string& warning : sweep_.take_warnings()) tell("warning: " + warning);
}

void SweepQueue::report(const Scheduler::Failure& failure, const fs::path& launcher_log) {
  std::vector<fs::path> logs;
  if (const fs::path folder = (sweep_.folder() / failure.job.folder).lexically_normal(); failure.job.attempts > 0)
    logs = {folder / output_file, folder / log_name(sweep_, failure.job)};
  logs.push_back(launcher_log);
  tell(failure_report(failure, sweep_.settings().retries, logs));
}

std::vector<std::string> SweepQueue::command(JobNumber job) const {
  // The kernel adds this mark to the path of a program that has been rebuilt since it started.
  const std::string program = text::replace_all(fs::read_symlink("/proc/self/exe").string(), " (deleted)", "");
  return {program, "--resume", sweep_.folder().string(), "--job", std::to_string(job)};
}

int SweepQueue::fork_job(JobNumber job, const Placement& placement) {
  WorkOrder order{.job = job, .placement = placement, .hides_output = !shows_output_};
  if (last_taken_ && last_taken_->first == job) order.plan = last_taken_->second;
  return fork_sweep_job(sweep_, std::move(order), shutdown_.signals());
}

void SweepQueue::wait(std::chrono::milliseconds longest) {
  page_.poll();
  progress_->update(scheduler_.counts(), waiting_);
  // The bar skips an update that comes soon after the last, and the grace may run out, so both need another look.
  if (progress_->is_bar() || shutdown_.has_begun()) longest = std::min(longest, std::chrono::milliseconds(120));
  shutdown_.wait(longest);
}

}  // namespace ladon
