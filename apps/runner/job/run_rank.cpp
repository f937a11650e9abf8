#include "apps/runner/job/run_rank.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/log.h>

#include "apps/runner/job/devices.h"
#include "apps/runner/job/job_environment.h"
#include "apps/runner/job/job_folder.h"
#include "apps/runner/job/operative_file.h"
#include "apps/runner/job/questions.h"
#include "core/config/interpolation/lenient.h"
#include "core/config/interpolation/variables.h"
#include "core/config/python/spelling.h"
#include "core/job/debugger.h"
#include "core/job/identity/input_recorder.h"
#include "core/job/job_runtime.h"
#include "core/job/job_status.h"
#include "core/job/metrics_files.h"
#include "core/job/metrics_sinks.h"
#include "core/process/signals.h"
#include "core/process/this_process.h"
#include "core/ranks/link_group.h"
#include "registry/instantiator.h"

namespace ladon {
namespace {

using Outcome = MetricsLogger::Outcome;

/// Gives this rank its share of the cores, unless the user has chosen a number of threads, and returns Job::threads.
/// Libraries read the variables as they are loaded.
int limit_threads(int chosen, const RankSlot& slot) {
  int threads = chosen;
  if (chosen == 0 && slot.core_sharers > 1 && std::getenv("OMP_NUM_THREADS") == nullptr)
    threads = std::max(this_process::core_count() / slot.core_sharers, 1);
  if (threads > 0) setenv("OMP_NUM_THREADS", std::to_string(threads).c_str(), 1);
  if (chosen > 0) setenv("MKL_NUM_THREADS", std::to_string(threads).c_str(), 1);
  return threads;
}

/// Resolves what takes no plugin, no code of the program's and no question, and prints nothing.
Value resolve_without_effects(const Composition& composition) {
  detail::Scope scope = composition.scope;
  scope.resolvers = {{"oc.deprecated", [](const List&) { return Value(); }}};
  scope.plugins = nullptr;
  scope.ask = nullptr;
  scope.foreign = nullptr;
  return resolve_leniently(Composition{composition.root, std::move(scope)}.job());
}

MetricsLogger::Run describe_run(Composition composition, const RankStart& start) {
  composition.scope = without_environment(std::move(composition.scope));
  composition.scope.ask = nullptr;
  MetricsLogger::Run run{start.folder, start.folder.filename().string()};
  run.config = resolve_leniently(composition.job());
  run.is_resumed = start.is_resumed;
  const Value* name = run.config.map().find("name");
  if (name != nullptr && (name->is_number() || (name->is_string() && !name->is_missing())))
    run.name = python::str(*name);
  return run;
}

std::shared_ptr<Group> join_group(const JobSettings& settings, const Config& config, Registry& registry,
                                  Rendezvous rendezvous) {
  if (settings.ranks == 1) return std::make_shared<SoloGroup>();
  rendezvous.device = settings.devices.empty() ? named_device(settings.config) : config["device"];
  // The group is never destroyed, or the peers would report its closed connections before this rank has reported the
  // cause. The process ends soon after.
  static std::shared_ptr<Group> group;
  group = settings.backend ? registry.instantiate<Group>(*settings.backend,
                                                         {{"rendezvous", std::make_shared<Rendezvous>(rendezvous)}})
                           : make_link_group(rendezvous);
  log::info(fmt::format("Joined a group of {} ranks, with the seed {}", group->size(),
                        settings.seed + static_cast<std::uint64_t>(group->rank())));
  return group;
}

/// A logger whose arguments are wrong is a mistake in the config. One that fails otherwise is left out.
void add_loggers(const JobSettings& settings, Job& job, MetricsSinks& sinks) {
  for (const Config& node : settings.loggers) {
    const auto name = node.get<std::string>("_target_");
    try {
      sinks.add(name, job.instantiate<MetricsLogger>(node));
    } catch (const ConfigError&) {
      throw;
    } catch (const std::exception& error) {
      MetricsSinks::warn(name, error.what());
    }
  }
}

std::optional<std::filesystem::file_time_type> written_at(const std::filesystem::path& file) {
  return std::filesystem::is_regular_file(file) ? std::optional(std::filesystem::last_write_time(file)) : std::nullopt;
}

void print_results(Printed printed, const std::filesystem::path& folder, const Metrics& metrics, bool has_summary) {
  if (printed == Printed::nothing) return;
  if (printed == Printed::all || !has_summary) {
    for (const auto& [name, value] : metrics) std::cout << fmt::format("{}: {:.6g}\n", name, value);
  }
  if (has_summary) std::cout << '\n' << read_file(folder / summary_file);
  if (printed == Printed::summary) std::cout << fmt::format("\nThe results are in {}\n", folder.string());
}

/// While it lives, the registry runs each plugin's preparations for this job.
class CurrentJob {
 public:
  CurrentJob(const Registry& registry, const Job& job) : instantiator_(Instantiator::of(registry)) {
    instantiator_.set_job(&job);
  }
  CurrentJob(const CurrentJob&) = delete;
  CurrentJob& operator=(const CurrentJob&) = delete;
  ~CurrentJob() { instantiator_.set_job(nullptr); }

 private:
  Instantiator& instantiator_;
};

Metrics run_with_registry(const Composition& composition, const JobSettings& settings, const Runnable& runnable,
                          Job& job, MetricsSinks* sinks) {
  std::optional<OperativeFile> operative;
  if (job.rank() == 0) operative.emplace(*runnable.registry(), job.output_dir(), settings.readers);
  std::optional<InputRecorder> inputs;
  if (job.rank() == 0) inputs.emplace(job.output_dir(), start_folder(settings.hydra));
  if (inputs) inputs->add_config(resolve_without_effects(composition));
  const CurrentJob current(*runnable.registry(), job);
  if (sinks != nullptr) add_loggers(settings, job, *sinks);
  try {
    return runnable.run(composition, job);
  } catch (const Interrupted& stop) {
    throw Stopped{stop.signal};  // From a job that has handled the signal by itself.
  }
}

}  // namespace

void run_rank(const Composition& composition, const Runnable& runnable, const RankStart& start,
              const RankTopology& topology, const RankSlot& slot, Rendezvous rendezvous) {
  const JobSettings settings(composition, runnable, topology.size);
  const JobLog log = settings.open_log(slot.rank, topology);
  const int threads = limit_threads(settings.threads, slot);
  start.is_resumed ? setenv("LADON_RESUMED", "1", 1) : unsetenv("LADON_RESUMED");
  if (std::ranges::count(settings.debugged_ranks, slot.rank) > 0) wait_for_debugger();

  Composition own = settings.devices.empty() ? composition : with_device(composition, settings.device_index(slot));
  const Config plain_config = own.job();  // Reading a `???` through this one never asks the user.
  if (takes_questions(own, runnable)) own.scope.ask = ask_while_running(start.folder, own.scope);

  const std::shared_ptr<Group> group = join_group(settings, plain_config, *runnable.registry(), std::move(rendezvous));
  std::optional<MetricsSinks> sinks;
  if (slot.rank == 0) sinks.emplace(start.folder, [&] { return describe_run(own, start); });
  JobRuntime runtime({.config = own.job(),
                      .output_dir = start.folder,
                      .seed = settings.seed + static_cast<std::uint64_t>(slot.rank),
                      .deterministic = settings.deterministic,
                      .tf32 = settings.tf32,
                      .threads = threads,
                      .config_changed = start.config_changed,
                      .group = group,
                      .builder = runnable.registry()},
                     sinks ? &*sinks : nullptr);

  const std::filesystem::path summary = start.folder / summary_file;
  const auto earlier_summary = written_at(summary);
  Metrics metrics;
  try {
    metrics = run_with_registry(own, settings, runnable, runtime.job(), sinks ? &*sinks : nullptr);
    runtime.stop_if_agreed();  // An app that returns after should_stop() has no final result either.
    // No result is written unless every rank has got this far, and no rank leaves while another may still need it.
    group->barrier();
  } catch (const Stopped&) {
    if (sinks) sinks->finish(Outcome::stopped);
    throw;
  } catch (...) {
    if (sinks) sinks->finish(Outcome::failed);
    throw;
  }
  if (!sinks) return;
  write_metrics(start.folder, metrics);
  JobStatus::mark_done(start.folder);
  sinks->finish(Outcome::finished, metrics);
  const auto time = written_at(summary);
  print_results(settings.printed, start.folder, metrics, /*has_summary=*/time && time != earlier_summary);
}

}  // namespace ladon
