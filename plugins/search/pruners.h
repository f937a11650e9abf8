#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include <ladon/pruner.h>

// Both pruners compare jobs by their best loss so far. Neither prunes the job with the best loss of all, or one that is
// near its end.

namespace ladon::search {

/// When a job is first judged.
struct Warmup {
  std::optional<double> min_resource;  ///< A step. It takes the place of `min_share`.
  double min_share = 0;                ///< Of the steps of the longest job that is done.
};

struct AshaOptions {
  Warmup warmup = {.min_share = 0.1};
  double reduction_factor = 3;
};

/// Asynchronous successive halving (Li et al., 2020), in the form that stops jobs and never pauses them. At each rung,
/// a job goes on only if it is among the best of those that have got there.
std::shared_ptr<Pruner> asha_pruner(AshaOptions options);

struct MedianOptions {
  Warmup warmup = {.min_share = 0.1};
  std::size_t n_min_trials = 2;
};

/// The median rule: a job goes on while it is no worse than the median of the others at the same step.
std::shared_ptr<Pruner> median_pruner(MedianOptions options);

}  // namespace ladon::search
