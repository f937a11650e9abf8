#pragma once

#include <optional>
#include <set>
#include <string>

#include <ladon/launcher.h>

#include "apps/runner/report/live_page.h"
#include "apps/runner/sweep/shutdown.h"
#include "apps/runner/sweep/sweep_plan.h"
#include "apps/runner/sweep/sweep_progress.h"
#include "core/sweep/scheduler.h"

namespace ladon {

/// A sweep as its launcher sees it. The Scheduler decides; this class connects it to processes and to the terminal.
class SweepQueue final : public JobQueue {
 public:
  static constexpr const char* launcher_folder = ".ladon/launcher";

  /// `plan` is what the sweep's source returned when it was started.
  SweepQueue(SweepPlan& sweep, const JobSource::Plan& plan, bool shows_output);

  /// Draws the last progress and page. Then it throws the reason why not every job is done, if there is one.
  void close();
  /// Whether close() has written the page.
  bool has_page() const { return has_page_; }

  std::optional<JobNumber> take() override;
  void finish(JobNumber job, const Ending& ending) override;
  std::vector<std::string> command(JobNumber job) const override;
  int fork_job(JobNumber job, const Placement& placement) override;
  void wait(std::chrono::milliseconds longest) override;
  int stop_signal() override { return shutdown_.signal_for_jobs(scheduler_.is_halted()); }
  bool is_interrupted() const override { return shutdown_.signals().first() != 0; }
  std::filesystem::path state_folder() const override { return sweep_.folder() / launcher_folder; }
  void adopt(JobNumber job) override { scheduler_.adopt(job); }
  void set_waiting(std::size_t count) override { waiting_ = count; }
  void tell(const std::string& message) override { progress_->tell(message); }
  std::optional<Config> launcher_settings(JobNumber job) const override;

 private:
  void tell_warnings();
  void report(const Scheduler::Failure& failure, const std::filesystem::path& launcher_log);

  const SweepPlan& sweep_;
  bool shows_output_;
  Shutdown shutdown_;
  Scheduler scheduler_;
  std::optional<SweepProgress> progress_;  // Empty after close().
  LivePage page_{sweep_.folder()};
  bool has_page_ = false;
  std::size_t waiting_ = 0;
  std::set<std::string> unjudged_reasons_;                   // Each is told once.
  std::optional<std::pair<JobNumber, JobPlan>> last_taken_;  // Spares a forked job from being composed again.
};

}  // namespace ladon
