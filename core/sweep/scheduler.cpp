#include "core/sweep/scheduler.h"

#include <fmt/format.h>

#include "core/sweep/pruning/curve_record.h"

namespace ladon {
namespace {

using State = JobEntry::State;

/// The error of a job whose processes ended before it had recorded a result or a failure.
std::string error_without_outcome(const JobEntry& job, const std::string& how_it_ended) {
  if (job.state == State::running && job.is_overdue()) return job.overdue_error();
  if (how_it_ended.empty()) return job.error.empty() ? "it ended without a result" : job.error;
  return job.error.empty() ? how_it_ended : job.error + "; " + how_it_ended;
}

}  // namespace

Scheduler::Scheduler(std::filesystem::path folder, JobSource& source, JobSource::Plan plan, SweepSettings settings)
    : folder_(std::move(folder)), source_(source), plan_(std::move(plan)), settings_(std::move(settings)) {
  std::vector<JobEntry> without_metrics;
  for_each_job(folder_, [&](const JobEntry& job) {
    if (job.number >= plan_.jobs) return;
    source_.recall(job);
    if (!job.is_final()) return;
    if (plan_.needs_metrics && job.state == State::done && job.metrics.empty()) return without_metrics.push_back(job);
    settle(job);
  });
  // If no job has given any metric, the program was at fault and has probably been mended, so those jobs run again.
  const bool has_any_metrics = done_ > 0;
  for (JobEntry& job : without_metrics) {
    if (has_any_metrics) {
      settle(job);
    } else {
      job.state = State::failed;
      job.error = "it gave no metric";
      JobFile(folder_, job.number).start_over(job);
      std::filesystem::remove(CurveRecord::file(folder_, job.number));
      source_.recall(job);
    }
  }
}

std::optional<JobEntry> Scheduler::next() {
  while (const std::optional<JobNumber> number = next_number()) {
    JobEntry job = JobFile(folder_, *number).read();
    if (job.state == State::unstarted) source_.draw(job);
    if (!job.is_final()) return job;
    settle(job);  // Another process has run it meanwhile.
  }
  return std::nullopt;
}

std::optional<JobNumber> Scheduler::next_number() {
  if (is_halted() || active_.size() >= plan_.most_at_once) return std::nullopt;
  if (!retries_.empty()) {
    const JobNumber job = retries_.front();
    retries_.pop_front();
    return job;
  }
  while (next_ < plan_.jobs && (is_settled(next_) || active_.contains(next_))) ++next_;
  if (next_ == plan_.jobs || !source_.is_ready(next_)) return std::nullopt;
  return next_++;
}

void Scheduler::activate(JobEntry job) {
  job.state = State::queued;
  job.error.clear();
  JobFile(folder_, job.number).append(job);
  active_.insert(job.number);
}

Scheduler::Failure Scheduler::reject(JobEntry job, std::string error) {
  job.state = State::failed;
  job.error = std::move(error);
  JobFile(folder_, job.number).append(job);
  settle(job);
  return {std::move(job)};
}

std::optional<Scheduler::Failure> Scheduler::finish(JobEntry job, const std::string& how_it_ended, bool is_stopping) {
  if (active_.erase(job.number) == 0)
    throw std::logic_error(fmt::format("the launcher has finished job #{}, which is not out", job.number));
  if (!job.is_final() && job.state != State::failed) {
    job.error = is_stopping ? "" : error_without_outcome(job, how_it_ended);
    job.state = is_stopping ? State::stopped : State::failed;
    JobFile(folder_, job.number).append(job);
    if (is_stopping) return std::nullopt;
  }
  if (job.is_final()) {
    settle(job);
    return std::nullopt;
  }

  if (const int failures = ++failures_[job.number]; failures <= settings_.retries && !is_stopping) {
    retries_.push_back(job.number);
    return Failure{std::move(job), failures};
  }
  settle(job);
  return Failure{std::move(job)};
}

void Scheduler::settle(const JobEntry& job) {
  if (is_settled(job.number)) return;  // A cluster may still list a job that had recorded its end before a resume.
  if (job.number >= settled_.size()) settled_.resize(job.number + 1);
  settled_[job.number] = true;
  failures_.erase(job.number);
  ++(job.state == State::done ? done_ : job.state == State::pruned ? pruned_ : failed_);

  if (failed_ > 0 && settings_.fail_fast)
    halt(std::make_exception_ptr(Error(fmt::format("job #{} failed, and ladon.sweep.fail_fast is set", job.number))));
  if (failed_ > plan_.most_failures.value_or(plan_.jobs))
    halt(std::make_exception_ptr(Error(fmt::format("{} {} failed, which is more than the sweeper allows", failed_,
                                                   plan_.replicates.empty() ? "trials" : "jobs"))));
  try {
    source_.settle(job);
  } catch (const ConfigError&) {
    halt(std::current_exception());
  }
}

void Scheduler::halt(std::exception_ptr reason) {
  if (!halt_reason_) halt_reason_ = std::move(reason);
}

void Scheduler::require_success() const {
  if (halt_reason_) std::rethrow_exception(halt_reason_);
  if (failed_ > 0) throw Error(fmt::format("{} of {} jobs failed", failed_, plan_.jobs));
  if (done_ + pruned_ < plan_.jobs)
    throw Error(fmt::format("the launcher has run only {} of {} jobs", done_ + pruned_, plan_.jobs));
}

}  // namespace ladon
