#pragma once

#include "plugins/train/model_trainer.h"

namespace ladon::train {

/// Trains until the last step or an early stop, continuing from checkpoints/last if the run folder has one. Then it
/// tests the weights that the setting `checkpoint` names, and returns the final metrics.
Metrics run_training(Job& job, const Settings& settings);

/// Where a job that has no checkpoint of its own gets its weights, unless they are the network's initial ones.
std::optional<WeightsOrigin> origin_of_first_weights(const Settings& settings);

}  // namespace ladon::train
