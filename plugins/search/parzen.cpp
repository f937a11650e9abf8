#include "plugins/search/parzen.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace ladon::search {
namespace {

double normal_mass(double low, double high, double centre, double width) {
  const double scale = width * std::numbers::sqrt2;
  return (std::erf((high - centre) / scale) - std::erf((low - centre) / scale)) / 2;
}

/// The log of a normal's mean density over the places from `low` to `high`, which are one place for a real number.
double log_normal(double low, double high, double centre, double width) {
  constexpr double least = 1e-300;
  if (high - low > width / 100) return std::log(std::max(normal_mass(low, high, centre, width), least) / (high - low));
  const double distance = (std::midpoint(low, high) - centre) / width;
  return -distance * distance / 2 - std::log(width * std::sqrt(2 * std::numbers::pi));
}

}  // namespace

Parzen::Parzen(std::span<const Dimension> parameters, std::span<const Point> points, std::vector<double> weights,
               double narrowest, const TpeOptions& options)
    : parameters_(parameters), kernels_(points.size()), shares_(std::move(weights)) {
  const double prior = points.empty() ? 1 : options.consider_prior ? options.prior_weight : 0;
  const double total = std::accumulate(shares_.begin(), shares_.end(), prior);
  for (double& share : shares_) share /= total;
  prior_share_ = prior / total;
  for (std::size_t dimension = 0; dimension < parameters.size(); ++dimension)
    add_factors(dimension, points, narrowest, options.consider_endpoints);
}

void Parzen::add_factors(std::size_t dimension, std::span<const Point> points, double narrowest, bool uses_endpoints) {
  const Dimension& parameter = parameters_[dimension];
  if (!parameter.choices.empty()) {
    const double flat = 1 / static_cast<double>(points.size() + 1);
    for (std::size_t i = 0; i < points.size(); ++i) kernels_[i].push_back({points[i][dimension], flat});
    return;
  }

  // A kernel reaches to the farther of its two neighbours, so it is narrow where the points are dense.
  std::vector<std::pair<double, std::size_t>> sorted;
  for (std::size_t i = 0; i < points.size(); ++i) sorted.emplace_back(place_of(parameter, points[i][dimension]), i);
  std::ranges::sort(sorted);
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const auto [centre, kernel] = sorted[i];
    const double below = i > 0 ? sorted[i - 1].first : uses_endpoints ? 0 : centre;
    const double above = i + 1 < sorted.size() ? sorted[i + 1].first : uses_endpoints ? 1 : centre;
    const double width = std::max({centre - below, above - centre, narrowest});
    kernels_[kernel].push_back({centre, width, normal_mass(0, 1, centre, width)});
  }
}

Point Parzen::draw(Random& random) const {
  std::size_t kernel = 0;
  for (double left = random.uniform(); kernel < shares_.size() && left >= shares_[kernel]; ++kernel)
    left -= shares_[kernel];

  Point point;
  for (const Dimension& parameter : parameters_) {
    const Factor* factor = kernel < kernels_.size() ? &kernels_[kernel][point.size()] : nullptr;
    if (factor == nullptr || (!parameter.choices.empty() && random.uniform() < factor->width)) {
      point.push_back(value_at(parameter, random.uniform()));
    } else if (!parameter.choices.empty()) {
      point.push_back(factor->centre);
    } else {
      double place = -1;
      while (place < 0 || place > 1) place = factor->centre + factor->width * random.normal();
      point.push_back(value_at(parameter, place));
    }
  }
  return point;
}

double Parzen::log_density(const Point& point) const {
  std::vector<double> terms;
  for (const double share : shares_) terms.push_back(std::log(share));
  for (std::size_t dimension = 0; dimension < parameters_.size(); ++dimension) {
    const Dimension& parameter = parameters_[dimension];
    const double low = place_of(parameter, point[dimension] - parameter.step / 2);
    const double high = place_of(parameter, point[dimension] + parameter.step / 2);
    const auto options = static_cast<double>(parameter.choices.size());
    for (std::size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      const auto [centre, width, inside] = kernels_[kernel][dimension];
      terms[kernel] += options == 0 ? log_normal(low, high, centre, width) - std::log(inside)
                                    : std::log(width + (point[dimension] == centre ? (1 - width) * options : 0));
    }
  }
  terms.push_back(std::log(prior_share_));

  const double largest = std::ranges::max(terms);
  double sum = 0;
  for (const double term : terms) sum += std::exp(term - largest);
  return largest + std::log(sum);
}

}  // namespace ladon::search
