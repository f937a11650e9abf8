#pragma once

#include <ladon/job.h>

#include "core/job/metrics_sinks.h"

namespace ladon {

/// The runner's side of one rank's Job. No plugin is compiled against this class, so it may change in any release,
/// whereas the layout of Job may not. A new capability keeps its state here, and Job gets a member function for it
/// that is defined in job_runtime.cpp and goes through of().
class JobRuntime {
 public:
  /// Null for a job that a program or a test has made from a Context of its own. The copy of a job has the runtime of
  /// the original.
  static JobRuntime* of(const Job& job);

  /// The runtime replaces the functions in `context` by its own. Only rank 0 has `sinks`.
  JobRuntime(Job::Context context, MetricsSinks* sinks);
  JobRuntime(const JobRuntime&) = delete;
  JobRuntime& operator=(const JobRuntime&) = delete;

  /// The job and its copies may be used for as long as the runtime lives.
  Job& job() { return job_; }
  /// Null except on rank 0.
  MetricsSinks* sinks() const { return sinks_; }

  /// Once the ranks have agreed to stop, waits for all of them and throws Stopped. Until then it does nothing.
  void stop_if_agreed();

 private:
  struct ShouldStop;

  Job::Context connect(Job::Context context, MetricsSinks* sinks);
  bool should_stop();

  Job job_;
  MetricsSinks* sinks_;
  int agreed_signal_ = 0;
};

}  // namespace ladon
