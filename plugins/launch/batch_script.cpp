#include "plugins/launch/batch_script.h"

#include <csignal>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/text/text.h"

namespace ladon::launch {
namespace {

/// sbatch's options by name. True stands for an option without a value, and null or false for one that is left out.
Map sbatch_options(const SlurmOptions& options, const std::string& array, const std::filesystem::path& logs) {
  const auto additional = options.additional_parameters.value_or(std::map<std::string, Value>());
  const std::string log = text::replace_all(logs.string(), "%", "%%") + "/%A_%a_log";
  const auto or_null = [](const auto& optional) { return optional ? Value(*optional) : Value(); };
  const auto unless_zero = [](const std::optional<int>& count) { return count > 0 ? Value(*count) : Value(); };
  Map all = {{"job-name", or_null(options.name)},
             {"array", array},
             {"time", or_null(options.timeout_min)},
             {"nodes", or_null(options.nodes)},
             {"ntasks-per-node", or_null(options.tasks_per_node)},
             {"cpus-per-task", or_null(options.cpus_per_task)},
             {"gpus-per-node", unless_zero(options.gpus_per_node)},
             {"gpus-per-task", unless_zero(options.gpus_per_task)},
             {"cpus-per-gpu", or_null(options.cpus_per_gpu)},
             {"mem", options.mem_gb ? Value(fmt::format("{}GB", *options.mem_gb)) : Value()},
             {"mem-per-gpu", or_null(options.mem_per_gpu)},
             {"mem-per-cpu", or_null(options.mem_per_cpu)},
             {"partition", or_null(options.partition)},
             {"qos", or_null(options.qos)},
             {"account", or_null(options.account)},
             {"constraint", or_null(options.constraint)},
             {"exclude", or_null(options.exclude)},
             {"gres", or_null(options.gres)},
             {"comment", or_null(options.comment)},
             {"signal", options.signal_delay_s ? Value(fmt::format("USR2@{}", *options.signal_delay_s)) : Value()},
             {"requeue", !additional.contains("no_requeue") && !additional.contains("no-requeue")},
             {"open-mode", "append"},
             {"output", log + ".out"},
             {"error", options.stderr_to_stdout ? Value() : Value(log + ".err")}};
  for (const auto& [name, value] : additional) all.set(text::replace_all(name, "_", "-"), value);
  return all;
}

/// sbatch splits its lines much as a shell does, and expands nothing.
std::string sbatch_quote(const std::string& value) {
  if (!value.empty() && value.find_first_of(" \t\"'\\#") == std::string::npos) return value;
  return '"' + text::replace_all(text::replace_all(value, "\\", "\\\\"), "\"", "\\\"") + '"';
}

}  // namespace

BatchScript batch_script(const SlurmOptions& options, const std::vector<std::vector<std::string>>& commands,
                         std::size_t parallel, const std::filesystem::path& logs) {
  BatchScript script{"#!/bin/bash\n"};
  const std::string array =
      fmt::format("0-{}{}", commands.size() - 1, options.array_parallelism ? fmt::format("%{}", parallel) : "");
  for (const auto& [name, value] : sbatch_options(options, array, logs)) {
    if (value.is_null() || value == false) continue;
    const std::string flag = "--" + name.string();
    const std::string spelled = value.is_string() ? value.string() : to_inline_yaml(value);
    script.arguments.push_back(value == true ? flag : fmt::format("{}={}", flag, spelled));
    if (spelled.find_first_of("\n\r") == std::string::npos)
      script.text += fmt::format("#SBATCH {}{}\n", flag, value == true ? "" : "=" + sbatch_quote(spelled));
  }

  // This comes first, since sbatch would read a line of the setup that looks like one of its own.
  script.text += "\ncase $SLURM_ARRAY_TASK_ID in\n";
  for (std::size_t task = 0; task < commands.size(); ++task)
    script.text += fmt::format("  {}) ladon_job=({}) ;;\n", task, text::shell_words(commands[task]));
  // The node belongs to the cluster that was chosen, and scontrol would refuse a list of clusters.
  script.text += "esac\nunset SLURM_CLUSTERS\n\n";
  if (options.setup) script.text += text::join(*options.setup, "\n") + "\n\n";

  // Some releases of srun do not inherit --cpus-per-task, and all inherit an --export that would hide the setup's
  // variables. Without --wait, the other ranks would wait for one that never started.
  script.text += fmt::format(R"(# When SLURM ends the job, the script waits while the tasks write their checkpoint.
trap : TERM
status=0
srun --unbuffered --export=ALL --wait=60 ${{SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"}} \
  {}"${{ladon_job[@]}}" || status=$?

unset SLURM_TIME_FORMAT
id=${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID
if ((status > 128)) && [[ $(squeue --noheader --jobs="$id" --states=RUNNING --Format=PreemptTime) == [0-9]* ]]; then
  # The job has stopped within the grace time of a preemption, and SLURM would take that for a failure.
  scontrol requeue "$id"
elif (((status == {} || status == {}) && ${{SLURM_RESTART_COUNT:-0}} < {})); then
  # It has stopped on SIGUSR1 or SIGUSR2, which warn of the time limit or of preemption.
  scontrol requeue "$id"
fi
exit "$status"
)",
                             options.srun_args ? text::shell_words(*options.srun_args) + " " : "", 128 + SIGUSR1,
                             128 + SIGUSR2, options.max_num_timeout);
  return script;
}

}  // namespace ladon::launch
