#pragma once

#include <deque>
#include <exception>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <ladon/launcher.h>
#include <ladon/progress.h>

#include "apps/runner/sweep/search.h"
#include "core/process/signals.h"

namespace ladon {

/// Hands out the jobs of a sweep that are not done, and deals with how each ends. Its memory grows with the jobs that
/// are out, and by a bit for each of the others.
class SweepQueue final : public JobQueue {
 public:
  static constexpr const char* launcher_folder = ".ladon/launcher";

  /// Reads what earlier runs have done. `search` is null for a grid.
  SweepQueue(const SweepPlan& sweep, Search* search, bool shows_output);

  /// Draws the last progress. Then it throws what has kept the sweep from succeeding, if anything has.
  void close();

  std::optional<JobNumber> take() override;
  void finish(JobNumber job, const Ending& ending) override;
  std::vector<std::string> command(JobNumber job) const override;
  int fork_job(JobNumber job, const Placement& placement) override;
  void wait(std::chrono::milliseconds longest) override;
  int stop_signal() override;
  bool is_interrupted() const override { return signals_.first() != 0; }
  std::filesystem::path state_folder() const override { return sweep_.folder() / launcher_folder; }
  void adopt(JobNumber job) override { out_.insert(job); }
  void set_waiting(std::size_t count) override { waiting_ = count; }
  void tell(const std::string& message) override;

 private:
  using Clock = std::chrono::steady_clock;

  bool is_settled(JobNumber job) const { return job < settled_.size() && settled_[job]; }
  std::optional<JobNumber> next();
  /// Says whether the job is ready to start.
  bool prepare(JobNumber job);
  void settle(const JobEntry& job);
  void report_failure(const JobEntry& job, const std::filesystem::path& launcher_log, const std::string& sequel);
  void halt(std::exception_ptr reason);
  void read_signals();
  void update_progress();

  const SweepPlan& sweep_;
  Search* search_;
  bool shows_output_;
  std::uint64_t total_;
  std::uint64_t most_out_;

  JobNumber next_ = 0;
  std::set<JobNumber> out_;
  std::size_t waiting_ = 0;
  std::vector<bool> settled_;
  std::uint64_t done_ = 0;
  std::uint64_t failed_ = 0;
  std::deque<JobNumber> retries_;
  std::map<JobNumber, int> failures_;                    // Of the jobs that are being retried.
  std::optional<std::pair<JobNumber, JobPlan>> latest_;  // So that a forked job is not composed again.

  HeldSignals signals_;
  bool has_news_ = false;  // Whether a signal, such as a child's end, was read since the last wait.
  std::exception_ptr halt_reason_;
  std::optional<Clock::time_point> stopping_since_;
  std::optional<Progress> progress_;
};

}  // namespace ladon
