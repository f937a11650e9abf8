#include "apps/runner/sweep/queue.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>

#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include <ladon/log.h>

#include "apps/runner/sweep/worker.h"
#include "core/process/child.h"
#include "core/process/descendants.h"
#include "core/process/descriptor.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using State = JobEntry::State;

std::uint64_t most_at_once(const SweepPlan& sweep, const Search* search) {
  if (search != nullptr) return search->plan().parallel;
  const std::optional<Config> batch = sweep.base().whole().find("hydra.sweeper.max_batch_size");
  if (!batch || batch->value().is_null() || batch->value() == -1) return Grid::most_jobs;
  if (batch->as<std::int64_t>() < 1) throw batch->error("expected 1 or more jobs, or null");
  return batch->as<std::uint64_t>();
}

/// The last lines of a file, each as a terminal would have left it. Empty if it cannot be read.
std::vector<std::string> tail(const fs::path& file) {
  constexpr std::size_t most_lines = 12;
  constexpr std::size_t longest_line = 200;
  constexpr off_t most_bytes = 1 << 14;
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return {};
  const Descriptor log = Descriptor::open(file, O_RDONLY);
  lseek(log.number(), std::max<off_t>(lseek(log.number(), 0, SEEK_END) - most_bytes, 0), SEEK_SET);
  std::vector<std::string> lines;
  for (std::string line : text::split(log.read_all(), '\n')) {
    line.erase(line.find_last_not_of('\r') + 1);
    line.erase(0, line.rfind('\r') + 1);
    if (!line.empty()) lines.push_back(text::printable(text::shorten(line, longest_line)));
  }
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), most_lines)));
  return lines;
}

/// It exits without running destructors: the parent owns what was there before the fork.
[[noreturn]] void work_and_exit(const SweepPlan& sweep, WorkOrder order) {
  int status = EXIT_FAILURE;
  try {
    // Outside the terminal's foreground, a job that read from it would be suspended.
    dup2(Descriptor::open("/dev/null", O_RDONLY).number(), STDIN_FILENO);
    work(sweep, std::move(order));
    status = EXIT_SUCCESS;
  } catch (const Interrupted& stop) {
    status = 128 + stop.signal;
  } catch (...) {  // NOLINT(bugprone-empty-catch): the error is in the job's record, where the parent reads it.
  }
  flush_output();
  _exit(status);
}

}  // namespace

SweepQueue::SweepQueue(const SweepPlan& sweep, Search* search, bool shows_output)
    : sweep_(sweep),
      search_(search),
      shows_output_(shows_output),
      total_(sweep.record().jobs),
      most_out_(most_at_once(sweep, search)) {
  for_each_job(sweep.folder(), [this](const JobEntry& job) {
    if (job.number >= total_) return;
    if (search_ != nullptr) search_->recall(job);
    if (job.state == State::done) settle(job);
  });
  log::info(done_ == 0 ? fmt::format("Running {} jobs in {}", total_, sweep.folder().string())
                       : fmt::format("Running the remaining {} of {} jobs in {}", total_ - done_, total_,
                                     sweep.folder().string()));
  progress_.emplace("jobs", total_, Progress::Unit::items, done_);
  if (shows_output) progress_->use_plain_lines();
}

void SweepQueue::close() {
  stop_signal();
  update_progress();
  progress_->show();
  progress_.reset();
  if (is_interrupted()) throw Interrupted(signals_.first());
  if (halt_reason_) std::rethrow_exception(halt_reason_);
  if (failed_ > 0) throw Error(fmt::format("{} of {} jobs failed", failed_, total_));
  if (done_ < total_) throw Error(fmt::format("the launcher has run only {} of {} jobs", done_, total_));
}

std::optional<JobNumber> SweepQueue::take() {
  while (stop_signal() == 0 && out_.size() < most_out_) {
    const std::optional<JobNumber> job = next();
    if (!job || prepare(*job)) return job;
  }
  return std::nullopt;
}

std::optional<JobNumber> SweepQueue::next() {
  if (!retries_.empty()) {
    const JobNumber job = retries_.front();
    retries_.pop_front();
    return job;
  }
  while (next_ < total_ && (is_settled(next_) || out_.contains(next_))) ++next_;
  if (next_ == total_ || (search_ != nullptr && !search_->can_propose(next_))) return std::nullopt;
  return next_++;
}

bool SweepQueue::prepare(JobNumber job) {
  const JobFile file(sweep_.folder(), job);
  JobEntry entry = file.read();
  if (entry.state == State::done) {
    settle(entry);
    return false;
  }
  if (entry.state == State::unstarted && search_ != nullptr) search_->propose(entry);
  if (entry.state == State::unstarted && search_ == nullptr) entry.overrides = sweep_.grid()->job(job);
  try {
    latest_.emplace(job, sweep_.plan_job(entry));
    entry.state = State::queued;
    entry.error.clear();
  } catch (const ConfigError& error) {
    entry.state = State::failed;
    entry.error = error.what();
  }
  file.append(entry);

  if (entry.state == State::failed) {
    report_failure(entry, {}, "");
    settle(entry);
    return false;
  }
  // A bar says enough, unless the log goes elsewhere.
  if (!progress_->is_bar() || isatty(STDOUT_FILENO) == 0) log::info(text::printable(job_line(job, entry.overrides)));
  out_.insert(job);
  return true;
}

void SweepQueue::finish(JobNumber job, const Ending& ending) {
  if (out_.erase(job) == 0)
    throw std::logic_error(fmt::format("the launcher has finished job #{}, which is not out", job));
  const JobFile file(sweep_.folder(), job);
  JobEntry entry = file.read();
  if (entry.state == State::done) return settle(entry);

  // A job that was killed has had no time to end its command's processes.
  if (const fs::path folder = sweep_.folder() / entry.folder;
      entry.state == State::running && sweep_.runnable().is_foreign && fs::exists(folder))
    Descendants(folder, std::nullopt).end();

  if (entry.state != State::failed) {
    if (entry.state == State::running && entry.is_overdue()) {
      entry.error = past_time_limit(entry);
    } else if (!ending.how.empty()) {
      entry.error += (entry.error.empty() ? "" : "; ") + ending.how;
    }
    if (entry.error.empty()) entry.error = "it ended without a result";
    entry.state = stop_signal() != 0 ? State::stopped : State::failed;
    if (entry.state == State::stopped) entry.error.clear();
    file.append(entry);
    if (entry.state == State::stopped) return;
  }

  const int retries = sweep_.settings().retries;
  if (const int failures = ++failures_[job]; failures <= retries && stop_signal() == 0) {
    report_failure(entry, ending.log, fmt::format(", and gets retry {} of {}", failures, retries));
    return retries_.push_back(job);
  }
  report_failure(entry, ending.log, "");
  settle(entry);
}

void SweepQueue::settle(const JobEntry& job) {
  if (job.number >= settled_.size()) settled_.resize(job.number + 1);
  settled_[job.number] = true;
  failures_.erase(job.number);
  ++(job.state == State::done ? done_ : failed_);

  if (failed_ > 0 && sweep_.settings().fail_fast)
    halt(std::make_exception_ptr(Error(fmt::format("job #{} failed, and ladon.sweep.fail_fast is set", job.number))));
  if (search_ == nullptr) return;
  if (failed_ > search_->plan().most_failures.value_or(total_))
    halt(std::make_exception_ptr(
        Error(fmt::format("{} trials failed, which is more than the sweeper allows", failed_))));
  try {
    search_->settle(job);
  } catch (const ConfigError&) {
    halt(std::current_exception());
  }
}

void SweepQueue::report_failure(const JobEntry& job, const fs::path& launcher_log, const std::string& sequel) {
  std::string report = fmt::format("error: job #{} failed{}: {}\n  its overrides: {}", job.number, sequel, job.error,
                                   text::printable(text::join(job.overrides, " ")));
  std::vector<fs::path> logs = {launcher_log};
  if (const fs::path folder = (sweep_.folder() / job.folder).lexically_normal(); job.attempts > 0) {
    const auto name = sweep_.base().whole().get<std::string>("hydra.job.name");
    logs.insert(logs.begin(), {folder / output_file, folder / (name + ".log")});
  }
  for (const fs::path& log : logs) {
    const std::vector<std::string> lines = tail(log);
    if (lines.empty()) continue;
    report += fmt::format("\n  the end of {}:\n  | {}", text::printable(log), text::join(lines, "\n  | "));
    break;
  }
  tell(report);
}

void SweepQueue::halt(std::exception_ptr reason) {
  if (!halt_reason_) halt_reason_ = std::move(reason);
}

std::vector<std::string> SweepQueue::command(JobNumber job) const {
  // The kernel marks a program that has been rebuilt since it started.
  const std::string program = text::replace_all(fs::read_symlink("/proc/self/exe").string(), " (deleted)", "");
  return {program, "--resume", sweep_.folder().string(), "--job", std::to_string(job)};
}

int SweepQueue::fork_job(JobNumber job, const Placement& placement) {
  flush_output();
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) fail_with_errno("start a job");
  setpgid(child, 0);  // In both, since either may run first.
  if (child > 0) return child;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  signals_.release();
  WorkOrder order{.job = job, .placement = placement, .hides_output = !shows_output_};
  if (latest_ && latest_->first == job) order.plan = std::move(latest_->second);
  work_and_exit(sweep_, std::move(order));
}

void SweepQueue::wait(std::chrono::milliseconds longest) {
  using namespace std::chrono_literals;
  update_progress();
  // An update may come too soon after the last to be drawn, and the grace has to be watched.
  if (progress_->is_bar() || stopping_since_) longest = std::min<std::chrono::milliseconds>(longest, 120ms);
  pollfd source{signals_.descriptor(), POLLIN};
  if (!std::exchange(has_news_, false)) poll(&source, 1, static_cast<int>(longest.count()));
  read_signals();
  has_news_ = false;
}

void SweepQueue::read_signals() {
  pollfd source{signals_.descriptor(), POLLIN};
  if (poll(&source, 1, 0) <= 0) return;
  has_news_ = true;
  while (signals_.take() != 0) {
  }
}

int SweepQueue::stop_signal() {
  read_signals();
  if (!is_interrupted() && !halt_reason_) return 0;
  if (!stopping_since_) stopping_since_ = Clock::now();
  const std::chrono::duration<double> grace(sweep_.settings().grace_s);
  if (signals_.is_urgent() || Clock::now() - *stopping_since_ > grace) return SIGKILL;
  return is_interrupted() ? signals_.first() : SIGTERM;
}

void SweepQueue::tell(const std::string& message) {
  progress_->hide();
  flush_output();
  std::cerr << message + '\n';
}

void SweepQueue::update_progress() {
  const std::size_t waiting = std::min(waiting_, out_.size());
  progress_->update(done_ + failed_, fmt::format("{} done, {} running, {}{} failed", done_, out_.size() - waiting,
                                                 waiting > 0 ? fmt::format("{} waiting, ", waiting) : "", failed_));
}

}  // namespace ladon
