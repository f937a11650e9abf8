#include "core/job/job_runtime.h"

#include <ladon/log.h>
#include <ladon/object.h>

#include "core/process/signals.h"

namespace ladon {

/// The function in Context::should_stop. Since Job has no room for one more pointer, this is also its way to the
/// runtime. A plugin that was built against any release copies it along with the job.
struct JobRuntime::ShouldStop {
  bool operator()() const { return runtime->should_stop(); }

  JobRuntime* runtime;
};

JobRuntime* JobRuntime::of(const Job& job) {
  const auto* own = job.context_.should_stop.target<ShouldStop>();
  return own != nullptr ? own->runtime : nullptr;
}

JobRuntime::JobRuntime(Job::Context context, MetricsSinks* sinks)
    : job_(connect(std::move(context), sinks)), sinks_(sinks) {}

Job::Context JobRuntime::connect(Job::Context context, MetricsSinks* sinks) {
  context.should_stop = ShouldStop{this};
  context.stop = [this] { stop_if_agreed(); };
  context.log_metrics = [sinks](std::int64_t step, const Metrics& metrics) {
    if (sinks != nullptr) sinks->log(step, metrics);
  };
  context.add_logger = [sinks](const std::shared_ptr<MetricsLogger>& logger) {
    const MetricsLogger* added = logger.get();
    if (sinks != nullptr && added != nullptr) sinks->add(type_name(typeid(*added)), logger);
  };
  return context;
}

bool JobRuntime::should_stop() {
  defer_stop_signals();
  if (agreed_signal_ != 0) return true;
  Group& group = job_.group();
  agreed_signal_ = group.size() > 1 ? group.largest(pending_stop_signal()) : pending_stop_signal();
  if (agreed_signal_ != 0 && group.rank() == 0) log::warn("Stopping because of " + signal_name(agreed_signal_));
  return agreed_signal_ != 0;
}

void JobRuntime::stop_if_agreed() {
  if (agreed_signal_ == 0) return;
  job_.group().barrier();  // No rank leaves while another still writes its part of the checkpoint.
  throw Stopped{agreed_signal_};
}

}  // namespace ladon
