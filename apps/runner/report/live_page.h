#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <optional>

#include "apps/runner/report/read_runs.h"
#include "core/process/subprocess.h"

namespace ladon {

/// When a page is written next: every two seconds, or so seldom that writing takes a tenth of the time.
class Refresh {
 public:
  using Clock = std::chrono::steady_clock;

  Clock::time_point due() const { return due_; }
  void begin() { begun_ = Clock::now(); }
  void end() { due_ = Clock::now() + std::max<Clock::duration>(shortest_pause, 9 * (Clock::now() - begun_)); }

 private:
  static constexpr std::chrono::seconds shortest_pause{2};

  Clock::time_point begun_;
  Clock::time_point due_ = Clock::now() + shortest_pause;
};

/// Keeps the report.html of a running sweep up to date, once there is one, and writes it when the sweep ends. A page
/// cannot read the files beside it, so it is written again, and reloads itself.
///
/// A child process does the writing, so that the sweep neither waits for it nor fails with it.
class LivePage {
 public:
  static constexpr const char* query_file = ".ladon/report.json";

  /// Notes the conditions and the goal of the page that --report writes for one sweep, so that later pages have them.
  static void remember(const ReportQuery& query);

  explicit LivePage(std::filesystem::path sweep) : sweep_(std::move(sweep)) {}

  /// Starts to write the page if that is due. It never waits.
  void poll();
  /// Writes the page of the sweep that has ended, if it has one or `creates` is set. Waits for that, and returns
  /// whether it was written.
  bool finish(bool creates);

 private:
  bool has_page() const;
  void start_writer(bool is_last);

  std::filesystem::path sweep_;
  Refresh refresh_;
  std::optional<Subprocess> writer_;
};

}  // namespace ladon
