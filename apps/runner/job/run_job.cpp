#include "apps/runner/job/run_job.h"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include <ladon/log.h>

#include "apps/runner/callbacks.h"
#include "apps/runner/job/job_environment.h"
#include "apps/runner/job/questions.h"
#include "apps/runner/job/run_rank.h"
#include "apps/runner/job/start_log.h"
#include "core/config/fail.h"
#include "core/job/metrics_files.h"
#include "core/ranks/supervisor.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// The leader briefs the other processes with the folder, where they read the config, and with the job's start time,
// by which they know that the folder is the leader's.

std::string start_stamp(std::chrono::system_clock::time_point started) {
  return std::to_string(std::chrono::floor<std::chrono::microseconds>(started).time_since_epoch().count());
}

Supervisor::Briefing brief(const RankStart& start, const Composition& composition) {
  return {start.folder.string(), start.is_resumed ? "resumed" : "", start.config_changed ? "changed" : "",
          start_stamp(composition.scope.now)};
}

/// A network file system may take a while to show another machine's new files.
JobRecord await_record(const fs::path& folder, const std::string& stamp, std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + std::min<std::chrono::milliseconds>(timeout / 2, 1min);
  for (; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(100ms)) {
    std::optional<JobRecord> record = JobRecord::read(folder);
    if (record && start_stamp(record->started) == stamp) return std::move(*record);
  }
  fail({}, fmt::format("the run folder '{}' is not shared with {}", folder.string(), network::host_name()),
       {"set hydra.run.dir to a folder that all machines have at the same path"});
}

/// Rank 0's config. Where this process has composed the same, its own values are kept, which know their files.
Composition adopt(JobRecord record, const Composition& own) {
  Composition adopted{std::move(record.root), own.scope};
  adopted.scope.now = record.started;
  for (const auto& [key, value] : own.root.map()) {
    if (Value* theirs = adopted.root.edit_map().find(key); theirs != nullptr && *theirs == value) *theirs = value;
  }
  return adopted;
}

/// The same failure as the user should see it.
[[noreturn]] void report(const RankFailure& failure, int ranks) {
  if (failure.is_config_error) throw ConfigError(failure.what());
  throw Error(ranks > 1 ? fmt::format("rank {} failed: {}", failure.rank, failure.what()) : failure.what());
}

/// The part of a process that an outside launcher started as another rank than 0.
void follow_leader(const Composition& own, const Runnable& runnable, Crew& crew) {
  fs::path folder;
  try {
    Supervisor(crew).follow([&](const Supervisor::Briefing& briefing) -> Supervisor::Body {
      folder = briefing.at(0);
      return [&, briefing](const Seat& seat, Rendezvous rendezvous) {
        const RankStart start{folder, !briefing.at(1).empty(), !briefing.at(2).empty()};
        const Composition composition = adopt(await_record(folder, briefing.at(3), rendezvous.timeout), own);
        const JobEnvironment environment(composition.whole()["hydra"]);
        run_rank(composition, runnable, start, crew, seat, std::move(rendezvous));
      };
    });
  } catch (const RankFailure& failure) {
    // The leader is gone, so the next in line writes that into the log.
    if (crew.own.front().rank == 1 && !folder.empty()) {
      if (std::optional<JobRecord> record = JobRecord::read(folder)) {
        const Composition composition = adopt(std::move(*record), own);
        const JobEnvironment environment(composition.whole()["hydra"]);
        JobSettings(composition, runnable, crew.size).open_log(failure.rank, crew).record_failure(failure.what());
      }
    }
    report(failure, crew.size);
  }
}

/// A job that has its folder, in the process that took it.
class LedJob {
 public:
  LedJob(const Composition& composition, const Runnable& runnable, const JobFolder& folder, Crew& crew)
      : composition_(composition),
        runnable_(runnable),
        folder_(folder),
        crew_(crew),
        settings_(composition, runnable, crew.size) {}

  /// With its callbacks and the first lines of its log.
  void run(const std::optional<Launch>& launch, const std::string& program) {
    const JobEnvironment environment(settings_.hydra);
    log_start(settings_, folder_, crew_, launch);

    const Callbacks callbacks(composition_, *runnable_.registry());
    const bool is_alone = settings_.hydra["job.num"].written().is_missing();
    const auto finish = [&](JobOutcome::Status status, std::string error) {
      Metrics metrics = status == JobOutcome::Status::completed ? read_metrics(folder_.path()) : Metrics();
      callbacks.job_end({status, folder_.path(), std::move(metrics), std::move(error)});
      if (is_alone) callbacks.run_end();
    };
    if (is_alone) callbacks.run_start();
    callbacks.job_start();
    try {
      run_and_record();
    } catch (const Interrupted& stop) {
      if (is_alone && folder_.has_checkpoint()) {
        const JobLog log = settings_.open_log(0, crew_);
        log::info(
            fmt::format("To continue: {} --resume {}", text::shell_quote(program), text::shell_quote(folder_.path())));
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
    return {folder_.path(), restarts > 0 || folder_.has_checkpoint(), folder_.config_changed()};
  }

  void run_and_record() try {
    const bool needs_supervisor = crew_.size > 1 || settings_.max_restarts > 0;
    needs_supervisor ? supervise() : run_here();
  } catch (const RankFailure& failure) {
    folder_.take_back_changes();
    settings_.open_log(failure.rank, crew_).record_failure(failure.what());
    report(failure, crew_.size);
  } catch (const std::exception& error) {
    folder_.take_back_changes();
    settings_.open_log(0, crew_).record_failure(error.what());
    throw;
  }

  void run_here() try {
    const StopHandler handler(StopHandler::Role::alone);
    run_rank(composition_, runnable_, rank_start(0), crew_, crew_.own.front(), {});
  } catch (const Stopped& stop) {
    throw Interrupted(stop.signal);
  }

  void supervise() {
    Supervisor supervisor(crew_, settings_.max_restarts > 0);
    for (int restarts = 0;; ++restarts) {
      const RankStart start = rank_start(restarts);
      try {
        supervisor.lead(brief(start, composition_), settings_.timeout, [&](const Seat& seat, Rendezvous rendezvous) {
          run_rank(composition_, runnable_, start, crew_, seat, std::move(rendezvous));
        });
        return;
      } catch (const RankFailure& failure) {
        const bool is_crew_whole = std::ranges::all_of(crew_.links, &network::Link::is_open);
        if (restarts == settings_.max_restarts || failure.is_config_error || failure.signal != 0 || !is_crew_whole)
          throw;
        const JobLog log = settings_.open_log(failure.rank, crew_);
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
  Crew& crew_;
  JobSettings settings_;
};

/// The part of the one process that takes the folder. Without a launch, it makes the crew.
void lead(JobPlan plan, const Runnable& runnable, const std::optional<Launch>& launch, std::optional<Crew>& crew) {
  ask_before_start(plan, runnable);
  runnable.check_before_start(plan.composition);
  const JobSettings settings(plan.composition, runnable, launch ? std::optional(launch->size) : std::nullopt);
  if (settings.needs_mpirun && (!launch || launch->name != "mpirun")) {
    throw settings.config["backend"].error(
        "'mpi' takes its ranks from mpirun, which has not started this process",
        {fmt::format("run mpirun -np {} ladon ..., or pass backend=null", settings.ranks)});
  }
  if (!crew) crew = Crew::local(settings.ranks);
  for (const Seat& seat : crew->others) settings.device_index(seat);
  // So that cmd.sh and --resume have as many ranks without the launcher.
  if (launch && settings.devices.empty() && plan.composition.whole()["ladon.nprocs"].value() != launch->size)
    plan.apply(parse_override(fmt::format("ladon.nprocs={}", launch->size)));

  const JobFolder folder(plan);
  if (plan.on_folder) plan.on_folder(folder.path());
  LedJob(plan.composition, runnable, folder, *crew).run(launch, plan.command.front());
}

}  // namespace

void run_job(JobPlan plan, const Runnable& runnable) {
  const std::optional<Launch> launch = find_launcher();
  std::optional<Crew> crew;
  if (!launch) return lead(std::move(plan), runnable, launch, crew);

  crew = meet(*launch, {plan.composition.whole().get<fs::path>("ladon.rendezvous", ""), plan.command,
                        read_timeout(plan.composition, runnable)});
  if (!crew->leads()) return follow_leader(plan.composition, runnable, *crew);
  try {
    lead(std::move(plan), runnable, launch, crew);
  } catch (...) {
    dismiss(*crew, std::current_exception());
    throw;
  }
  dismiss(*crew, nullptr);
}

}  // namespace ladon
