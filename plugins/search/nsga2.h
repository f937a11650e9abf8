#pragma once

#include "plugins/search/sampler.h"

namespace ladon::search {

/// The names and defaults are those of Optuna's NSGAIISampler.
struct Nsga2Options {
  std::optional<std::int64_t> seed;
  std::uint64_t population_size = 50;
  std::optional<double> mutation_prob;
  double crossover_prob = 0.9;
  double swapping_prob = 0.5;
};

/// The genetic algorithm NSGA-II of Deb et al. (2002), in its steady-state form: the population is always the best of
/// all earlier trials, so no trial waits for a whole generation. See rank_trials for which are best.
std::shared_ptr<Sampler> nsga2_sampler(Nsga2Options options);

}  // namespace ladon::search
