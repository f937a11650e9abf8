#pragma once

#include "plugins/search/sampler.h"

namespace ladon::search {

/// The names and defaults are those of Optuna's TPESampler.
struct TpeOptions {
  std::optional<std::int64_t> seed;
  bool consider_prior = true;
  double prior_weight = 1;
  bool consider_magic_clip = true;
  bool consider_endpoints = false;
  std::uint64_t n_startup_trials = 10;
  int n_ei_candidates = 24;
  bool multivariate = false;
};

/// The tree-structured Parzen estimator of Bergstra et al. (2011). It fits one density to the best trials and one to
/// the rest, draws candidates from the first, and takes the one with the highest ratio of the two. With several
/// objectives, the best trials are those of the first Pareto fronts.
std::shared_ptr<Sampler> tpe_sampler(TpeOptions options);

}  // namespace ladon::search
