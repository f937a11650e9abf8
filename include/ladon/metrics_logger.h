#pragma once

#include <cstdint>

#include <ladon/job.h>

namespace ladon {

/// Receives a job's metrics, beside metrics.csv and metrics.json. A config chooses loggers in `ladon.loggers`, and an
/// app can add one with Job::add_logger.
///
/// Only rank 0 calls a logger. One that throws is reported in the log and not called again, and the job goes on.
class MetricsLogger {
 public:
  struct Run {
    std::filesystem::path folder;
    std::string name;  ///< The config's `name`, or else the folder's.
    Value config;      ///< Resolved, except for values that cannot be or that come from the environment.
    /// Whether the job goes on from an earlier start. Its first log() then says where: what that start logged from
    /// that step on is void.
    bool is_resumed = false;
  };
  enum class Outcome : std::uint8_t { finished, stopped, failed };

  virtual ~MetricsLogger() = default;

  virtual void start(const Run& run) = 0;
  /// Several calls in a row may be for one step.
  virtual void log(std::int64_t step, const Metrics& metrics) = 0;
  /// `results` is empty unless the job finished. A job that is killed never gets here, so log() should keep nothing
  /// back.
  virtual void finish(Outcome /*outcome*/, const Metrics& /*results*/) {}
};

}  // namespace ladon
