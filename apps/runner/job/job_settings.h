#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "apps/runner/runnable/runnable.h"
#include "core/job/job_log.h"
#include "core/ranks/topology.h"

namespace ladon {

/// The keys at the top of an app's config that the runner itself may read.
inline constexpr std::array keys_of_runner = {
    "hydra", "ladon", "backend", "ddp_timeout_limit", "deterministic_behavior", "device", "name", "optimized_metric",
    "seed"};

/// The node with a `_target_` for a setting that gives a target as a map, or by its name alone.
Config target_node(const Config& setting);

/// How long a rank waits for the others.
std::chrono::milliseconds read_timeout(const Composition& composition, const Runnable& runnable);

/// What a job that has finished prints. With `summary`, one that wrote none prints its metrics instead.
enum class Printed : std::uint8_t { all, summary, nothing };

/// All that the runner reads from a job's config, so that a mistake in it shows before any rank starts.
struct JobSettings {
  /// `external_ranks` is the number of ranks, if a rank starter has started them. Throws ConfigError.
  JobSettings(const Composition& composition, const Runnable& runnable, std::optional<int> external_ranks = {});

  /// Which entry of `devices` is this rank's. The list has an entry either for each rank of the job or for each rank of
  /// a machine.
  std::size_t device_index(const RankSlot& slot) const;
  JobLog open_log(int rank, const RankTopology& topology) const;

  Config config;  ///< The job's config, or an empty one unless the job follows ladon's keys.
  Config hydra;
  Config logging;  ///< What ladon's own log follows: hydra.job_logging, unless that is the job's own business.
  std::vector<Config> loggers;
  Readers readers = Readers::anyone;  ///< Of the files that may hold resolved values.
  Printed printed = Printed::all;

  int ranks = 1;
  std::vector<Config> devices;  ///< Empty unless the config has a list.
  bool has_rendezvous = false;
  int max_restarts = 0;
  std::vector<int> debugged_ranks;
  // The next three are read only for several ranks.
  std::optional<Config> backend;  ///< Empty if they need none.
  bool needs_mpirun = false;
  std::chrono::milliseconds timeout{};

  std::uint64_t seed = 0;
  bool deterministic = false;
  bool tf32 = false;
  int threads = 0;  ///< 0 when it is not chosen.
};

}  // namespace ladon
