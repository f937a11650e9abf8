#include <algorithm>

#include <fmt/format.h>

#include <ladon/plugin.h>

#include "core/process/this_process.h"
#include "plugins/launch/local.h"
#include "plugins/launch/slurm.h"

namespace ladon::launch {
namespace {

constexpr int most_jobs = 4096;

struct BasicOptions {};

void describe(Fields&, BasicOptions&) {}

std::shared_ptr<Launcher> basic_launcher(BasicOptions) { return local_launcher({.n_jobs = 1, .shows_output = true}); }

/// Runs as many jobs at once as the cores and the devices have room for.
std::shared_ptr<Launcher> submitit_local_launcher(const SubmititOptions& options) {
  const int tasks = options.tasks_per_node.value_or(1);
  const int threads = tasks * options.cpus_per_task.value_or(1);
  LocalOptions local{.n_jobs = std::max(this_process::core_count() / threads, 1)};
  if (options.timeout_min) local.timeout = *options.timeout_min * 60.0;
  if (options.cpus_per_task) local.threads_per_job = threads;
  if (tasks > 1) local.ranks = tasks;
  if (const int gpus = options.gpus_per_node.value_or(0); gpus > 0) {
    const auto visible = visible_devices();
    const int available = visible ? static_cast<int>(visible->size()) : gpus;
    if (available < gpus)
      throw ArgumentError("gpus_per_node", fmt::format("CUDA_VISIBLE_DEVICES lists only {} devices", available));
    local.n_jobs = std::min(local.n_jobs, available / gpus);
    local.devices_per_job = gpus;
    local.devices.emplace();
    for (int device = 0; device < local.n_jobs * gpus; ++device) local.devices->push_back(std::to_string(device));
  }
  return local_launcher(local);
}

}  // namespace

static void describe(Fields& field, LocalOptions& options) {
  field("n_jobs", options.n_jobs)
      .help("Jobs at once; -1: one for each core, or each set of devices; -2: one less")
      .min(-most_jobs)
      .max(most_jobs);
  field("devices", options.devices).help("GPUs to share out, through CUDA_VISIBLE_DEVICES");
  field("devices_per_job", options.devices_per_job).min(1);
  field("threads_per_job", options.threads_per_job).help("null: an even share of the cores, or OMP_NUM_THREADS").min(1);
  field("timeout", options.timeout).help("joblib's name for a job's time limit, in seconds").min(0.001);
  field.only("backend", {nullptr, "loky", "multiprocessing"}, "every job is a process");
  field.only("prefer", {nullptr, "processes"}, "every job is a process");
  field.only("require", {nullptr}, "every job is a process");
  for (const char* name : {"verbose", "pre_dispatch", "batch_size", "temp_folder", "max_nbytes", "mmap_mode"})
    field.idle(name, "it tunes joblib's own workings");
  field.check([&options] {
    if (options.n_jobs == 0) throw ArgumentError("n_jobs", "cannot be 0; -1 is one job for each core");
    if (!options.devices && options.devices_per_job != 1)
      throw ArgumentError("devices_per_job", "needs a list of devices");
  });
}

}  // namespace ladon::launch

LADON_PLUGIN(registry) {
  using namespace ladon::launch;
  using ladon::Launcher;
  registry.add<Launcher>("ladon.launch.Basic", basic_launcher)
      .alias("hydra._internal.core_plugins.basic_launcher.BasicLauncher")
      .help("Runs one job at a time, and shows its output");
  registry.add<Launcher>("ladon.launch.Local", local_launcher)
      .alias("hydra_plugins.hydra_joblib_launcher.joblib_launcher.JoblibLauncher")
      .help("Runs several jobs at once on this machine");
  registry.add<Launcher>("ladon.launch.SubmititLocal", submitit_local_launcher)
      .alias("hydra_plugins.hydra_submitit_launcher.submitit_launcher.LocalLauncher")
      .help("The local launcher, set up by the resources of one job");
  registry.add<Launcher, SlurmLauncher>("ladon.launch.Slurm")
      .alias("hydra_plugins.hydra_submitit_launcher.submitit_launcher.SlurmLauncher")
      .help("Submits job arrays to SLURM");
}
