#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "core/job/metrics_sinks.h"
#include "core/sweep/curves/curve_follower.h"

namespace ladon {

/// Passes the rows that a command writes to its metrics.csv on to the job's loggers. Create it before the command
/// starts.
class CommandRows {
 public:
  CommandRows(const std::filesystem::path& folder, MetricsSinks& sinks) : follower_(folder, ""), sinks_(sinks) {}

  /// Call it often while the command runs. It looks at the file twice a second.
  void poll();
  /// Call it once the command has ended. Only if it succeeded does a last row without a line break count.
  void finish(bool has_succeeded);

 private:
  void pass_on(const CurveFollower::Points& points);

  CurveFollower follower_;
  MetricsSinks& sinks_;
  std::chrono::steady_clock::time_point next_look_;
  std::map<std::string, double> last_steps_;  // By column, since the follower may give a point more than once.
  std::optional<std::int64_t> step_;
  bool has_warned_ = false;
};

}  // namespace ladon
