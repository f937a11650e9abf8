#pragma once

#include <ladon/evolution/algorithm.h>
#include <ladon/job.h>
#include <ladon/memory/auxiliary_loss.h>
#include <ladon/memory/evaluator.h>

#include "plugins/memory/training/comparison.h"
#include "plugins/memory/training/settings.h"

namespace ladon::memory {

/// Evolves a policy. Each iteration validates the solution if that is due, runs one generation on prompts that all its
/// members share, and writes checkpoints. At the end the best solution, and no other, meets the test set, beside
/// the baselines.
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
    Value policy_config;  ///< What builds the policy again, for its file.
  };

  explicit Trainer(Options options) : options_(std::move(options)) {}

  /// Continues from the run folder's checkpoints/last if there is one. Returns the final metrics.
  Metrics train(Job& job, const Parts& parts) const;

 private:
  Options options_;
};

}  // namespace ladon::memory
