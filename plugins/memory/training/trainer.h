#pragma once

#include <ladon/evolution/algorithm.h>
#include <ladon/job.h>
#include <ladon/memory/auxiliary_loss.h>
#include <ladon/memory/evaluator.h>

#include "plugins/memory/training/comparison.h"
#include "plugins/memory/training/settings.h"

namespace ladon::memory {

/// Evolves a policy. Each iteration validates the solution if that is due, runs one generation, and writes checkpoints.
/// At the end only the best solution is tested, and compared with the baselines.
class Trainer {
 public:
  struct Options {
    TrainerSettings settings;
    WandbSettings wandb;
    c10::Device device = c10::kCPU;
  };

  struct Parts {
    Evaluator& evaluator;
    const TaskSampler& sampler;
    evolution::Algorithm& algorithm;
    const AuxiliaryLoss* loss;  ///< May be null.
    const Baselines& baselines;
    Value policy_config;  ///< The config that builds the policy, to store in the policy's file.
  };

  explicit Trainer(Options options) : options_(std::move(options)) {}

  /// Continues from the run folder's checkpoints/last if there is one. Returns the final metrics.
  Metrics train(Job& job, const Parts& parts) const;

 private:
  Options options_;
};

}  // namespace ladon::memory
