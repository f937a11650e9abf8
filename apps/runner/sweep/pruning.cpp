#include "apps/runner/sweep/pruning.h"

#include <csignal>

#include "apps/runner/job/job_settings.h"
#include "core/job/job_status.h"
#include "core/process/clock.h"
#include "core/process/signals.h"

namespace ladon {

std::optional<Config> pruner_node(const SweepPlan& sweep) {
  constexpr const char* key = "ladon.sweep.pruner";
  Composition base = sweep.base();
  const Value chosen = base.whole()[key].value();
  if (chosen.is_null()) return std::nullopt;
  if (sweep.record().goal.count() > 1 || Goal::read(base).count() > 1) {
    throw base.whole()[key].error("a pruner follows one objective, and the sweep has several",
                                  {"pass ladon.sweep.pruner=null, or choose one objective"});
  }
  if (chosen == "asha") base.set(key, "ladon.search.Asha");
  if (chosen == "median") base.set(key, "ladon.search.Median");
  return target_node(base.whole()[key]);
}

std::shared_ptr<Pruner> build_pruner(const SweepPlan& sweep) {
  const std::optional<Config> node = pruner_node(sweep);
  if (!node) return nullptr;
  try {
    return sweep.runnable().registry()->instantiate<Pruner>(*node);
  } catch (const ConfigError& error) {
    Diagnostic fault = error.diagnostic();
    if (!sweep.base().whole()["ladon.sweep.pruner"].value().is_map())
      fault.notes.emplace_back("a pruner is asha, median or a target, and null is none");
    throw ConfigError(std::move(fault));
  }
}

PruningWatch::PruningWatch(const SweepPlan& sweep, std::shared_ptr<const Pruner> pruner, JobEntry job,
                           const JobFile& file)
    : sweep_(sweep),
      job_(std::move(job)),
      file_(file),
      referee_(sweep.folder(), sweep.record(), sweep.settings(), std::move(pruner), job_) {
  if (const std::optional<Referee::Verdict> verdict = referee_.follow_siblings()) {
    record(*verdict);
    throw Interrupted(SIGTERM);
  }
  thread_ = thread_without_signals([this, request = stop_request_.get_future().share()] { watch(request); });
}

void PruningWatch::watch(const std::shared_future<void>& stop_request) try {
  // The file is polled, which works on every file system.
  constexpr std::chrono::milliseconds pause(20);
  while (stop_request.wait_for(pause) == std::future_status::timeout) {
    const std::optional<Referee::Verdict> verdict = referee_.look();
    if (!verdict) continue;
    if (JobStatus::read(sweep_.folder() / job_.folder).value_or(JobStatus()).state == JobStatus::State::done) return;
    record(*verdict);
    kill(getpid(), SIGTERM);
    signal_after(sweep_.settings().grace_s, SIGKILL);
    return;
  }
} catch (const std::exception& error) {
  fault_ = error.what();  // The job is sound, and goes on to its end.
}

void PruningWatch::record(const Referee::Verdict& verdict) {
  job_.state = JobEntry::State::pruned;
  job_.pruning = verdict.reason;
  job_.metrics = verdict.metrics;
  job_.seconds += seconds_since_epoch() - job_.started;
  file_.append(job_);
}

void PruningWatch::stop() {
  if (!thread_.joinable()) return;
  stop_request_.set_value();
  thread_.join();
}

std::string PruningWatch::conclude(const Metrics& result) try {
  return fault_.empty() ? referee_.conclude(result) : fault_;
} catch (const std::exception& error) {
  return error.what();
}

}  // namespace ladon
