#pragma once

#include <cstdint>
#include <vector>

namespace ladon::evolution {

/// The strategy parameters of CMA-ES, under the names of Hansen's tutorial.
struct CmaConstants {
  std::vector<double> weights;  ///< One per candidate, best first. Those of the worse half are negative.
  std::int64_t elites = 0;      ///< How many candidates move the mean.
  double mu_eff = 0;            ///< The elites' effective number.
  double c_1 = 0;               ///< Learning rate of the rank-one update.
  double c_mu = 0;              ///< Learning rate of the rank-mu update.
  double c_sigma = 0;           ///< Learning rate of the step size's path.
  double d_sigma = 0;           ///< Damping of the step size.
  double c_c = 0;               ///< Learning rate of the covariance's path.
  double chi = 0;               ///< The expected length of a standard normal vector.
};

/// A `separable` search learns only the n variances, and so learns them (n + 2) / 3 times as fast.
CmaConstants cma_constants(std::int64_t dimensions, std::int64_t members, double elite_ratio, bool separable = false);

}  // namespace ladon::evolution
