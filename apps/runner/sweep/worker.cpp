#include "apps/runner/sweep/worker.h"

#include <fcntl.h>

#include <csignal>
#include <cstdlib>

#include <fmt/format.h>

#include "apps/runner/idle_settings.h"
#include "apps/runner/job/secrets.h"
#include "apps/runner/sweep/pruning.h"
#include "apps/runner/sweep/rerun.h"
#include "core/config/fail.h"
#include "core/config/interpolation/variables.h"
#include "core/job/job_status.h"
#include "core/job/metrics_files.h"
#include "core/process/clock.h"
#include "core/process/job_command.h"
#include "core/process/signals.h"
#include "core/process/subprocess.h"
#include "core/ranks/external_rank.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using State = JobEntry::State;

/// Sets the attempt's time limit and returns it, or 0 if there is none.
double limit_time(const SweepSettings& settings, const JobQueue::Placement& placement) {
  const double limit = std::min(settings.timeout_s.value_or(HUGE_VAL), placement.timeout_s.value_or(HUGE_VAL));
  if (limit > 1e9) return 0;
  signal_after(limit, SIGTERM);
  signal_after(limit + settings.grace_s, SIGKILL);
  return limit;
}

void place(JobPlan& plan, const JobQueue::Placement& placement) {
  if (placement.ranks) {
    warn_of_replaced_ranks(plan.composition, *placement.ranks, "the launcher");
    plan.composition.set("ladon.nprocs", *placement.ranks);
  }
  if (!placement.threads) return;
  const int ranks = std::max(plan.composition.whole().get<int>("ladon.nprocs"), 1);
  setenv("OMP_NUM_THREADS", std::to_string(std::max(*placement.threads / ranks, 1)).c_str(), 1);
}

void send_output_to(const fs::path& folder, Readers readers) {
  const Descriptor file = Descriptor::open(folder / output_file, O_WRONLY | O_CREAT | O_APPEND, readers);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(file.number(), stream);
}

JobPlan plan_of(const SweepPlan& sweep, JobEntry& entry) {
  if (entry.state == State::unstarted) sweep.source().draw_alone(entry);
  return sweep.plan_job(entry);
}

}  // namespace

void run_sweep_job(const SweepPlan& sweep, WorkOrder order) {
  const std::optional<ExternalRank> external = find_external_rank();
  const bool keeps_record = !external || external->rank == 0;
  const JobFile file(sweep.folder(), order.job);
  if (keeps_record) file.lock();
  JobEntry entry = file.read();
  if (entry.is_final()) return;

  std::optional<PruningWatch> watch;
  // The other ranks of a rank starter have no watch, and learn of the verdict from the record too.
  const auto is_pruned = [&] {
    if (watch) watch->stop();
    return file.read().state == State::pruned;
  };
  std::set<std::string> secrets;
  const auto record = [&](State state, const std::string& error) {
    entry.state = state;
    entry.error = hide_variables(error, secrets);
    if (state != State::running) entry.seconds += seconds_since_epoch() - entry.started;
    if (keeps_record) file.append(entry);
  };
  entry.started = seconds_since_epoch();
  entry.timeout_s = limit_time(sweep.settings(), order.placement);
  fs::path folder;  // Empty until this attempt has taken it, and on the other ranks of a rank starter.
  try {
    for (const auto& [name, value] : order.placement.environment) setenv(name.c_str(), value.c_str(), 1);
    JobPlan plan = order.plan ? std::move(*order.plan) : plan_of(sweep, entry);
    place(plan, order.placement);
    secrets = secret_variables(plan.composition, sweep.record().command);
    const Readers readers = readers_of_values(plan.composition, sweep.record().command);
    const std::shared_ptr<Pruner> pruner = keeps_record ? build_pruner(sweep) : nullptr;
    plan.on_folder = [&](const fs::path& taken) {
      folder = taken;
      if (order.hides_output) send_output_to(taken, readers);
      if (pruner) watch.emplace(sweep, pruner, entry, file);
    };
    if (keeps_record) set_earlier_run_aside(sweep.folder(), entry);
    ++entry.attempts;
    record(State::running, "");
    run_job(std::move(plan), sweep.runnable());
    if (!folder.empty()) entry.metrics = read_metrics(folder);
  } catch (const Interrupted& stop) {
    if (is_pruned()) return;
    // The signal may have come only after the job had written its result.
    if (folder.empty() || JobStatus::read(folder).value_or(JobStatus()).state != JobStatus::State::done) {
      entry.is_overdue() ? record(State::failed, entry.overdue_error()) : record(State::stopped, stop.what());
      throw;
    }
    entry.metrics = read_metrics(folder);
  } catch (const std::exception& error) {
    if (is_pruned()) return;
    if (entry.state != State::unstarted) record(State::failed, error.what());
    throw;
  }
  if (is_pruned()) return;
  if (watch) entry.pruning = watch->conclude(entry.metrics);
  record(State::done, "");
}

int fork_sweep_job(const SweepPlan& sweep, WorkOrder order, const HeldSignals& signals) {
  return fork_child("start a job", {.leads_group = true}, [&] {
    signals.release();
    int status = EXIT_FAILURE;
    try {
      // Outside the terminal's foreground, a job that read from the terminal would be suspended.
      dup2(Descriptor::open("/dev/null", O_RDONLY).number(), STDIN_FILENO);
      run_sweep_job(sweep, std::move(order));
      status = EXIT_SUCCESS;
    } catch (const Interrupted& stop) {
      status = 128 + stop.signal;
    } catch (...) {  // NOLINT(bugprone-empty-catch): the error is in the job's record, where the parent reads it.
    }
    flush_output();
    return status;
  });
}

}  // namespace ladon
