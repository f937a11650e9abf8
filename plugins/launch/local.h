#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <ladon/launcher.h>

namespace ladon::launch {

struct LocalOptions {
  /// -1 is one for each core, or for each set of devices; -2 is one less, and so on.
  int n_jobs = -1;
  std::optional<std::vector<std::string>> devices;
  int devices_per_job = 1;
  std::optional<int> threads_per_job;
  std::optional<double> timeout;
  std::optional<int> ranks;
  bool shows_output = false;
};

/// Forks each job, and keeps n_jobs of them running.
std::shared_ptr<Launcher> local_launcher(const LocalOptions& options);

/// The entries of CUDA_VISIBLE_DEVICES; empty if it is not set.
std::optional<std::vector<std::string>> visible_devices();

}  // namespace ladon::launch
