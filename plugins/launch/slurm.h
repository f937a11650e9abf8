#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <ladon/launcher.h>
#include <ladon/value.h>

namespace ladon::launch {

/// The settings of hydra-submitit-launcher that both of its executors have.
struct SubmititOptions {
  std::string submitit_folder;
  int timeout_min = 60;
  std::optional<int> cpus_per_task;
  std::optional<int> gpus_per_node;
  int tasks_per_node = 1;
  std::optional<int> mem_gb;
  int nodes = 1;
  std::string name = "ladon";
  bool stderr_to_stdout = false;
};

struct SlurmOptions : SubmititOptions {
  std::optional<std::string> partition, qos, comment, constraint, exclude, gres, mem_per_gpu, mem_per_cpu, account;
  std::optional<int> cpus_per_gpu, gpus_per_task;
  int signal_delay_s = 120;
  int max_num_timeout = 0;
  std::map<std::string, Value> additional_parameters;
  int array_parallelism = 256;
  std::optional<std::vector<std::string>> setup;
};

/// Submits the jobs as arrays, and follows them with squeue.
std::shared_ptr<Launcher> slurm_launcher(SlurmOptions options);

}  // namespace ladon::launch
