#include "apps/runner/job/run_job.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/log.h>

#include "apps/runner/callbacks.h"
#include "apps/runner/idle_settings.h"
#include "apps/runner/job/handoff.h"
#include "apps/runner/job/job_environment.h"
#include "apps/runner/job/questions.h"
#include "apps/runner/job/run_rank.h"
#include "apps/runner/job/secrets.h"
#include "apps/runner/job/start_log.h"
#include "apps/runner/script/script_call.h"
#include "core/job/job_status.h"
#include "core/job/metrics_files.h"
#include "core/ranks/discovery.h"
#include "core/ranks/supervisor.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// Throws a rank's failure as the error that the user should see.
[[noreturn]] void throw_for_user(const RankFailure& failure, int ranks) {
  if (failure.is_config_error) throw ConfigError(failure.what());
  throw Error(ranks > 1 ? fmt::format("rank {} failed: {}", failure.rank, failure.what()) : failure.what());
}

/// What a follower does: runs its one rank of the leader's job.
void follow_leader(const Composition& own, const Runnable& runnable, RankTopology& topology) {
  fs::path folder;
  try {
    Supervisor(topology).follow([&](const Supervisor::Handoff& words) -> Supervisor::RankBody {
      const JobHandoff handoff = JobHandoff::from_words(words);
      folder = handoff.start.folder;
      return [&, handoff](const RankSlot& slot, Rendezvous rendezvous) {
        const Composition composition = adopt_config(handoff.await_record(rendezvous.timeout), own);
        const JobEnvironment environment(composition.whole()["hydra"]);
        run_rank(composition, runnable, handoff.start, topology, slot, std::move(rendezvous));
      };
    });
  } catch (const RankFailure& failure) {
    // The leader is gone, so rank 1's supervisor writes the failure into the log.
    if (topology.own.front().rank == 1 && !folder.empty()) {
      if (std::optional<JobRecord> record = JobRecord::read(folder)) {
        const Composition composition = adopt_config(std::move(*record), own);
        const JobEnvironment environment(composition.whole()["hydra"]);
        const JobSettings settings(composition, runnable, topology.size);
        settings.open_log(failure.rank, topology).record_failure(failure.what());
      }
    }
    throw_for_user(failure, topology.size);
  }
}

/// Runs a job in the process that has taken its folder.
class JobLeader {
 public:
  JobLeader(const Composition& composition, const Runnable& runnable, const JobFolder& folder, RankTopology& topology)
      : composition_(composition),
        runnable_(runnable),
        folder_(folder),
        topology_(topology),
        settings_(composition, runnable, topology.size) {}

  /// Writes the first lines of the job's log, and runs the job between its callbacks.
  void run(const std::optional<ExternalRank>& external, const std::string& program) {
    const JobEnvironment environment(settings_.hydra);
    log_start(settings_, folder_, topology_, external);

    const Callbacks callbacks(composition_, runnable_);
    const bool is_single = settings_.hydra["job.num"].written().is_missing();
    const auto finish = [&](JobOutcome::Status status, std::string error) {
      Metrics metrics = status == JobOutcome::Status::completed ? read_metrics(folder_.path()) : Metrics();
      callbacks.job_end({status, folder_.path(), std::move(metrics), std::move(error)});
      if (is_single) callbacks.run_end();
    };
    if (is_single) callbacks.run_start();
    callbacks.job_start();
    try {
      run_and_record();
    } catch (const Interrupted& stop) {
      if (is_single && folder_.has_checkpoint()) {
        const JobLog log = settings_.open_log(0, topology_);
        log::info(fmt::format("To continue: {} --resume {}", program, text::shell_quote(folder_.path())));
      }
      finish(JobOutcome::Status::interrupted, stop.what());
      throw;
    } catch (const std::exception& error) {
      finish(JobOutcome::Status::failed, error.what());
      throw;
    }
    finish(JobOutcome::Status::completed, "");
  }

 private:
  RankStart rank_start(int restarts) const {
    return {folder_.path(), restarts > 0 || folder_.is_resumed(), folder_.config_changed()};
  }

  void run_and_record() try {
    const bool needs_supervisor = topology_.size > 1 || settings_.max_restarts > 0;
    needs_supervisor ? supervise() : run_here();
  } catch (const RankFailure& failure) {
    folder_.take_back_changes();
    settings_.open_log(failure.rank, topology_).record_failure(failure.what());
    throw_for_user(failure, topology_.size);
  } catch (const std::exception& error) {
    folder_.take_back_changes();
    settings_.open_log(0, topology_).record_failure(error.what());
    throw;
  }

  void run_here() try {
    const StopHandler handler(StopHandler::Role::alone);
    run_rank(composition_, runnable_, rank_start(0), topology_, topology_.own.front(), {});
  } catch (const Stopped& stop) {
    throw Interrupted(stop.signal);
  }

  void supervise() {
    Supervisor supervisor(topology_, settings_.max_restarts > 0);
    for (int restarts = 0;; ++restarts) {
      const JobHandoff handoff{rank_start(restarts), composition_.scope.now};
      try {
        supervisor.lead(handoff.to_words(), settings_.timeout, [&](const RankSlot& slot, Rendezvous rendezvous) {
          run_rank(composition_, runnable_, handoff.start, topology_, slot, std::move(rendezvous));
        });
        return;
      } catch (const RankFailure& failure) {
        const bool are_all_linked = std::ranges::all_of(topology_.links, &network::Link::is_open);
        if (restarts == settings_.max_restarts || failure.is_config_error || failure.signal != 0 || !are_all_linked)
          throw;
        const JobLog log = settings_.open_log(failure.rank, topology_);
        log::error(failure.what());
        log::warn(fmt::format(
            "Restart {} of {}, from {}", restarts + 1, settings_.max_restarts,
            folder_.has_checkpoint() ? "the last checkpoint" : "the beginning, since there is no checkpoint"));
      }
    }
  }

  const Composition& composition_;
  const Runnable& runnable_;
  const JobFolder& folder_;
  RankTopology& topology_;
  JobSettings settings_;
};

/// What the leader does: checks the job, takes its folder and runs it. If no rank starter is involved, `topology` is
/// empty, and is filled in here.
void lead(JobPlan plan, const Runnable& runnable, const std::optional<ExternalRank>& external,
          std::optional<RankTopology>& topology) {
  ask_before_start(plan, runnable);
  runnable.check_before_start(plan.composition);
  const JobSettings settings(plan.composition, runnable, external ? std::optional(external->size) : std::nullopt);
  if (settings.needs_mpirun && (!external || external->starter != "mpirun")) {
    throw settings.config["backend"].error(
        "'mpi' takes its ranks from mpirun, which has not started this process",
        {fmt::format("run mpirun -np {} ladon ..., or pass backend=null", settings.ranks)});
  }
  if (!topology) topology = RankTopology::local(settings.ranks);
  for (const RankSlot& slot : topology->others) settings.device_index(slot);
  if (external) warn_of_replaced_ranks(plan.composition, external->size, external->starter);
  // The number of ranks is recorded, so that cmd.sh and --resume start as many without the rank starter.
  if (external && settings.devices.empty() && plan.composition.whole()["ladon.nprocs"].value() != external->size)
    plan.apply(parse_override(fmt::format("ladon.nprocs={}", external->size)));

  plan.script = runnable.description(RunFolder::Holder::job);
  const JobFolder folder(plan);
  run_attempt(folder.path(), secret_variables(plan.composition, runnable.words()), [&] {
    if (plan.on_folder) plan.on_folder(folder.path());
    JobLeader(plan.composition, runnable, folder, *topology).run(external, program_of(plan.command));
  });
}

}  // namespace

void run_job(JobPlan plan, const Runnable& runnable) {
  const std::optional<ExternalRank> external = find_external_rank();
  std::optional<RankTopology> topology;
  if (!external) return lead(std::move(plan), runnable, external, topology);

  topology = discover_ranks(*external, {plan.composition.whole().get<fs::path>("ladon.rendezvous", ""), plan.command,
                                        read_timeout(plan.composition, runnable)});
  if (!topology->is_leader()) return follow_leader(plan.composition, runnable, *topology);
  try {
    lead(std::move(plan), runnable, external, topology);
  } catch (...) {
    send_verdict(*topology, std::current_exception());
    throw;
  }
  send_verdict(*topology, nullptr);
}

}  // namespace ladon
