#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <ladon/fields.h>

namespace ladon::launch {

/// The settings of hydra-submitit-launcher that both of its executors have. An empty one asks for nothing.
struct SubmititOptions {
  std::string submitit_folder;
  std::optional<int> timeout_min = 60;
  std::optional<int> cpus_per_task;
  std::optional<int> gpus_per_node;
  std::optional<int> tasks_per_node = 1;
  std::optional<int> mem_gb;
  std::optional<int> nodes = 1;
  std::optional<std::string> name = "ladon";
  bool stderr_to_stdout = false;

  bool operator==(const SubmititOptions&) const = default;
};
void describe(Fields& field, SubmititOptions& options);

struct SlurmOptions : SubmititOptions {
  std::optional<std::string> partition, qos, comment, constraint, exclude, gres, mem_per_gpu, mem_per_cpu, account;
  std::optional<int> cpus_per_gpu, gpus_per_task;
  std::optional<int> signal_delay_s = 120;
  int max_num_timeout = 0;
  std::optional<std::map<std::string, Value>> additional_parameters{std::in_place};
  std::optional<int> array_parallelism = 256;
  std::optional<std::vector<std::string>> setup, srun_args;

  bool operator==(const SlurmOptions&) const = default;
};
void describe(Fields& field, SlurmOptions& options);

}  // namespace ladon::launch
