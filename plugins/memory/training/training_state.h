#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <ladon/evolution/algorithm.h>
#include <ladon/job.h>
#include <ladon/memory/policy.h>
#include <ladon/torch/run_checkpoints.h>

namespace ladon::memory {

/// How one set of parameters did, and when.
struct Rating {
  double fitness = 0;
  std::int64_t iteration = 0;
  double loss = 0;  ///< The auxiliary loss, kept apart from the fitness since its coefficient may change.
};

/// All that the next iteration reads, and its way to and from checkpoints. Every rank makes the same calls. Only rank
/// 0 runs the algorithm and writes; the others receive what they need of it.
class TrainingState {
 public:
  TrainingState(Job& job, Policy& policy, evolution::Algorithm& algorithm)
      : job_(job), policy_(policy), algorithm_(algorithm), checkpoints_(job.output_dir(), job.group()) {}

  std::int64_t iteration = 0;  ///< The one whose generation comes next.
  std::optional<Rating> best;  ///< Of this run's validations.
  std::int64_t misses = 0;     ///< Validations since that one.
  double loss_scale = 1;       ///< The factor by which the auxiliary loss's coefficient has adapted.
  Metrics last_generation;
  std::string tasks;  ///< A digest of the prompts that `best` was measured and evolved on.

  /// Starts the algorithm from the policy's initial parameters. Only `checkpoints` and `load_policy` work without this.
  void start(std::uint64_t seed);
  at::Tensor ask();
  /// Ends the iteration.
  void tell(const at::Tensor& candidates, std::span<const double> fitness);
  at::Tensor solution();

  /// Writes checkpoints/NAME in the run folder.
  void save(std::string_view name);
  const RunCheckpoints& checkpoints() const { return checkpoints_; }

  /// Takes the policy's statistics, and returns its parameters.
  at::Tensor load_policy(const Checkpoint& checkpoint);
  /// Takes the evolution and its iteration as well. The scores stay behind, as a new stage has other tasks.
  void begin_stage(const Checkpoint& checkpoint);
  /// Takes everything.
  void resume(const Checkpoint& checkpoint);

 private:
  bool leads() const { return job_.rank() == 0; }
  at::Tensor share(const at::Tensor& leaders);

  Job& job_;
  Policy& policy_;
  evolution::Algorithm& algorithm_;
  RunCheckpoints checkpoints_;
  // A file that holds the algorithm's present state. A covariance is large, so further checkpoints link to it.
  std::optional<std::filesystem::path> evolution_file_;
};

}  // namespace ladon::memory
