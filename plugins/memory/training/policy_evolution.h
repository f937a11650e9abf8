#pragma once

#include <filesystem>

#include "plugins/memory/training/fitness.h"
#include "plugins/memory/training/policy_runner.h"
#include "plugins/train/loop/loop.h"

namespace ladon::memory {

/// Adapts the evolution of a policy to the training loop: a step is one generation, on prompts that all its members
/// share. Every rank makes the same calls, but only rank 0 runs the algorithm.
class PolicyEvolution final : public train::Trainable {
 public:
  /// Checks the prompts, and starts the algorithm from the policy's initial parameters.
  explicit PolicyEvolution(const PolicyRunner& runner);

  void announce() const;
  /// Makes fitness relative to the full cache's scores. With `may_reuse`, it takes those that the run has stored.
  void use_full_cache_as_reference(bool may_reuse);

  std::vector<Metrics> take_steps(std::int64_t done, std::int64_t count) override;
  train::Validation validate(std::int64_t iteration) override;
  train::Validation validate_again(std::int64_t iteration) override;
  /// The `fitness` of a validation's details, less its auxiliary `loss` times the present coefficient. The two are
  /// kept apart because the coefficient adapts.
  double penalized(const Metrics& rating) const {
    return rating.at("fitness") - loss_coefficient() * rating.at("loss");
  }
  const Metrics& last_generation() const { return last_generation_; }

  void save(train::CheckpointDraft& draft) override;
  void load(const Checkpoint& checkpoint) override;
  void load_weights(const Checkpoint& checkpoint) override;
  const at::Tensor& loaded_parameters() const { return loaded_parameters_; }
  /// Loads the policy and the algorithm's state, but no scores, since a new stage has other tasks.
  void begin_stage(const Checkpoint& checkpoint);
  bool has_other_tasks_than(const Checkpoint& checkpoint) const;

 private:
  bool runs_algorithm() const { return job_.rank() == 0; }
  /// Rank 0's tensor, in every rank.
  at::Tensor broadcast(const at::Tensor& tensor) const;
  std::optional<Phase> unless_frozen(Phase phase, std::int64_t iteration) const;
  double loss_coefficient() const { return parts_.loss != nullptr ? parts_.loss->coefficient() * loss_scale_ : 0; }
  Metrics rate(const at::Tensor& parameters, const Batch& batch, const Outcomes& outcomes) const;
  /// PolicyRunner::run with the policy's budget times `factor`.
  std::vector<Outcomes> run_scaled(double factor, const at::Tensor& members, const Batch& batch,
                                   std::optional<Phase> phase, const std::string& label) const;
  void run_generation(std::int64_t iteration);

  /// The validation's tasks once for each budget factor, with the outcomes at that budget.
  struct Validated {
    Batch batch;
    Outcomes outcomes;
  };
  /// With a `stem`, each budget's scores are stored in a file whose name begins so.
  Validated run_validation(const at::Tensor& parameters, std::optional<Phase> phase, const std::string& label,
                           const std::optional<std::string>& stem) const;

  const PolicyRunner& runner_;
  Job& job_;
  const TrainerSettings& settings_;
  const Trainer::Parts& parts_;
  std::uint64_t seed_;  // Rank 0's seed, so that every rank draws the same prompts.
  Fitness fitness_;
  Batch training_;
  Batch validation_;
  std::string tasks_digest_;
  double loss_scale_ = 1;  // The factor by which the auxiliary loss's coefficient has adapted.
  Metrics last_generation_;
  at::Tensor loaded_parameters_;
  // A file that holds the algorithm's present state. A covariance is large, so further checkpoints link to it.
  std::optional<std::filesystem::path> algorithm_file_;
};

/// Gives the policy a checkpoint's statistics, and returns the checkpoint's parameters.
at::Tensor load_policy(Policy& policy, const Checkpoint& checkpoint);

}  // namespace ladon::memory
