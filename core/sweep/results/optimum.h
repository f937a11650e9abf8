#pragma once

#include <optional>
#include <string>

#include "core/sweep/results/results.h"

namespace ladon {

/// What a search writes to optimization_results.yaml, with the keys of Hydra's Optuna plugin: `best_params` and
/// `best_value`, or for several objectives the Pareto front as `solutions`. With replicates, the values are means.
/// Empty if no trial has a number for each objective and each replicate.
std::optional<Map> describe_optimum(const Results& results, const std::string& sweeper_name);

}  // namespace ladon
