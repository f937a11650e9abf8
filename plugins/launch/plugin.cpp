#include <algorithm>

#include <fmt/format.h>

#include <ladon/plugin.h>

#include "core/process/this_process.h"
#include "core/text/text.h"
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
  const int threads = options.tasks_per_node * options.cpus_per_task.value_or(1);
  LocalOptions local{.n_jobs = std::max(this_process::core_count() / threads, 1),
                     .timeout = options.timeout_min * 60.0};
  if (options.cpus_per_task) local.threads_per_job = threads;
  if (options.tasks_per_node > 1) local.ranks = options.tasks_per_node;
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

void describe_resources(Fields& field, SubmititOptions& options) {
  field("timeout_min", options.timeout_min).help("A job's time limit").min(1);
  field("tasks_per_node", options.tasks_per_node).help("A job's ranks on each node").min(1).max(most_jobs);
  field("cpus_per_task", options.cpus_per_task).min(1).max(most_jobs);
  field("gpus_per_node", options.gpus_per_node).min(0);
}

void check_additional(const std::string& name, const Value& value) {
  const std::string argument = "additional_parameters." + name;
  if (name.empty() || !std::ranges::all_of(name, [](char c) { return text::is_word(c) || c == '-'; }) || name[0] == '-')
    throw ArgumentError("additional_parameters",
                        fmt::format("'{}' is not the name of an option of sbatch", text::printable(name)));
  if (name == "array" || name == "wrap" || name == "wait" || name == "cluster" || name == "clusters")
    throw ArgumentError(argument, "ladon could not follow jobs that are submitted with this option");
  if (value.is_container()) throw ArgumentError(argument, "expected a string, a number or a bool");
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

static void describe(Fields& field, SubmititOptions& options) {
  describe_resources(field, options);
  field.only("nodes", {1}, "this launcher has one machine");
  field.idle("mem_gb", "as in submitit, local jobs have no limit on memory");
  field.idle("name", "only SLURM shows it");
  for (const char* name : {"submitit_folder", "stderr_to_stdout"})
    field.idle(name, "both streams go to output.log in the job's folder");
}

static void describe(Fields& field, SlurmOptions& options) {
  describe_resources(field, options);
  field("submitit_folder", options.submitit_folder).help("Where SLURM writes the jobs' output");
  field("stderr_to_stdout", options.stderr_to_stdout);
  field("name", options.name);
  field("nodes", options.nodes).min(1);
  field("mem_gb", options.mem_gb).help("On each node").min(0);
  field("mem_per_gpu", options.mem_per_gpu);
  field("mem_per_cpu", options.mem_per_cpu);
  field("cpus_per_gpu", options.cpus_per_gpu).min(1);
  field("gpus_per_task", options.gpus_per_task).min(0);
  field("gres", options.gres);
  field("partition", options.partition);
  field("qos", options.qos);
  field("account", options.account);
  field("constraint", options.constraint);
  field("exclude", options.exclude);
  field("comment", options.comment);
  field("signal_delay_s", options.signal_delay_s)
      .help("How long before its time limit a job is told to stop")
      .min(0)
      .max(65535);
  field("max_num_timeout", options.max_num_timeout).help("How often a job is requeued").min(0);
  field("array_parallelism", options.array_parallelism).help("Jobs at once").min(1);
  field("additional_parameters", options.additional_parameters).help("More options of sbatch");
  field("setup", options.setup).help("Lines of shell code that run before each job");
  field.check([&options] {
    for (const auto& [name, value] : options.additional_parameters) check_additional(name, value);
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
  registry.add<Launcher>("ladon.launch.Slurm", slurm_launcher)
      .alias("hydra_plugins.hydra_submitit_launcher.submitit_launcher.SlurmLauncher")
      .help("Submits job arrays to SLURM");
}
