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
  Metrics metrics;    ///< Of a job that completed.
  std::string error;  ///< Of any other.
};

/// What an entry of `hydra.callbacks` names. Each `config` has its `hydra` and `ladon` nodes.
///
/// Starts go to the callbacks in their order, and ends in the reverse. An exception becomes a warning. The events of a
/// job come once, whatever its ranks; in a sweep they come in the job's own process, to objects of its own.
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
