#include "plugins/launch/submitit_options.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::launch {
namespace {

constexpr int most_per_node = 4096;

void describe_resources(Fields& field, SubmititOptions& options) {
  field("timeout_min", options.timeout_min).help("A job's time limit").min(1);
  field("tasks_per_node", options.tasks_per_node).help("A job's ranks on each node").min(1).max(most_per_node);
  field("cpus_per_task", options.cpus_per_task).min(1).max(most_per_node);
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

void describe(Fields& field, SubmititOptions& options) {
  describe_resources(field, options);
  field.only("nodes", {1, nullptr}, "this launcher has one machine");
  field.idle("mem_gb", "as in submitit, local jobs have no limit on memory");
  field.idle("name", "only SLURM shows it");
  for (const char* name : {"submitit_folder", "stderr_to_stdout"})
    field.idle(name, "both streams go to output.log in the job's folder");
}

void describe(Fields& field, SlurmOptions& options) {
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
  field("array_parallelism", options.array_parallelism).help("Jobs at once, in all arrays together").min(1);
  field("additional_parameters", options.additional_parameters).help("More options of sbatch");
  field("setup", options.setup).help("Lines of shell code that run before each job");
  field("srun_args", options.srun_args).help("More arguments of srun, a word each");
  field.check([&options] {
    if (!options.additional_parameters) return;
    for (const auto& [name, value] : *options.additional_parameters) check_additional(name, value);
  });
}

}  // namespace ladon::launch
