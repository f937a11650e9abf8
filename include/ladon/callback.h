#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include <ladon/job.h>

namespace ladon {

/// How a job ended.
struct JobOutcome {
  enum class Status : std::uint8_t { completed, failed, interrupted };

  Status status = Status::completed;
  std::filesystem::path output_dir;
  Metrics metrics;    ///< Empty unless the job completed.
  std::string error;  ///< Empty if the job completed.
};

/// What an entry of `hydra.callbacks` names. Each `config` has its `hydra` and `ladon` nodes.
///
/// Start events reach the callbacks in the order of the config, and end events in the reverse order. An exception
/// becomes a warning. A job's events come once, however many ranks it has. In a sweep, each job builds its own
/// callbacks, in its own process.
class Callback {
 public:
  virtual ~Callback() = default;

  /// Around a single job.
  virtual void on_run_start(const Config& /*config*/) {}
  virtual void on_run_end(const Config& /*config*/) {}
  /// Around a sweep.
  virtual void on_multirun_start(const Config& /*config*/) {}
  virtual void on_multirun_end(const Config& /*config*/) {}
  /// Around every job.
  virtual void on_job_start(const Config& /*config*/) {}
  virtual void on_job_end(const Config& /*config*/, const JobOutcome& /*outcome*/) {}
};

}  // namespace ladon
