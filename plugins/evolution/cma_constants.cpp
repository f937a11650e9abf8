#include "plugins/evolution/cma_constants.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace ladon::evolution {
namespace {

// Beyond this many dimensions the covariance's learning rates stop shrinking, as in NAMM's reference code.
constexpr double most_dimensions = 40000;

double square(double x) { return x * x; }

double effective_number(std::span<const double> weights) {
  return square(std::accumulate(weights.begin(), weights.end(), 0.0)) /
         std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
}

}  // namespace

CmaConstants cma_constants(std::int64_t dimensions, std::int64_t members, double elite_ratio, bool separable) {
  const auto n = static_cast<double>(dimensions);
  const auto lambda = static_cast<double>(members);
  const double capped = std::min(n, most_dimensions);

  CmaConstants k;
  double positive = 0;
  double negative = 0;
  for (std::int64_t place = 1; place <= members; ++place) {
    const double raw = std::log((lambda + 1) / 2) - std::log(static_cast<double>(place));
    (raw >= 0 ? positive : negative) += std::abs(raw);
    k.weights.push_back(raw);
  }
  k.elites = std::max<std::int64_t>(1, static_cast<std::int64_t>(lambda * elite_ratio));
  const std::span<const double> raw(k.weights);
  k.mu_eff = effective_number(raw.first(static_cast<std::size_t>(k.elites)));
  const double mu_rest = effective_number(raw.subspan(static_cast<std::size_t>(k.elites)));

  const double speedup = separable ? (capped + 2) / 3 : 1;
  k.c_1 = speedup * 2 / (square(capped + 1.3) + k.mu_eff);
  k.c_mu = std::min(1 - k.c_1 - 1e-8, speedup * 2 * (k.mu_eff - 2 + 1 / k.mu_eff) / (square(capped + 2) + k.mu_eff));
  k.c_sigma = (k.mu_eff + 2) / (n + k.mu_eff + 5);
  k.d_sigma = 1 + k.c_sigma + 2 * std::max(0.0, std::sqrt((k.mu_eff - 1) / (n + 1)) - 1);
  k.c_c = (4 + k.mu_eff / n) / (n + 4 + 2 * k.mu_eff / n);
  k.chi = std::sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * square(capped)));

  // The negative weights' total. With a single elite c_mu is 0, and the two bounds that divide by it fall away.
  double budget = 1 + 2 * mu_rest / (k.mu_eff + 2);
  if (k.c_mu > 0) budget = std::min({budget, 1 + k.c_1 / k.c_mu, (1 - k.c_1 - k.c_mu) / (n * k.c_mu)});
  for (double& weight : k.weights) weight *= weight >= 0 ? 1 / positive : budget / negative;
  return k;
}

}  // namespace ladon::evolution
