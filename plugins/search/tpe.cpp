#include "plugins/search/tpe.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "plugins/search/parzen.h"
#include "plugins/search/ranking.h"

namespace ladon::search {
namespace {

/// The points of the best trials, best first, and those of the rest.
struct Split {
  std::vector<Point> good;
  std::vector<Point> bad;

  /// Trials that have failed or are still running count as bad, which steers the search away from them.
  static Split of(std::span<const Trial> trials) {
    constexpr double good_share = 0.15;
    constexpr std::size_t most_good = 25;
    const auto scored = std::ranges::count_if(trials, is_scored);
    const auto good =
        std::min(static_cast<std::size_t>(std::ceil(good_share * static_cast<double>(scored))), most_good);

    Split split;
    for (const Trial* trial : rank_trials(trials, good))
      (split.good.size() < good ? split.good : split.bad).push_back(trial->point);
    return split;
  }

  Split along(std::size_t dimension) const {
    Split projected;
    for (const Point& point : good) projected.good.push_back({point[dimension]});
    for (const Point& point : bad) projected.bad.push_back({point[dimension]});
    return projected;
  }
};

/// The weights fall with the rank, so that the best trials draw the most candidates.
std::vector<double> weights_by_rank(std::size_t count) {
  std::vector<double> weights;
  for (std::size_t rank = 0; rank < count; ++rank)
    weights.push_back(std::log((static_cast<double>(count) + 0.5) / static_cast<double>(rank + 1)));
  const double mean = std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(count);
  for (double& weight : weights) weight /= mean;
  return weights;
}

/// The densities of the good and the bad trials. Their kernels may grow narrower as they get more points.
struct Model {
  static constexpr double good_power = 1.25;
  static constexpr double bad_power = 1;

  Model(std::span<const Dimension> parameters, const Split& split, const TpeOptions& options)
      : good(parameters, split.good, weights_by_rank(split.good.size()), narrowest(split.good, good_power, options),
             options),
        bad(parameters, split.bad, std::vector<double>(split.bad.size(), 1), narrowest(split.bad, bad_power, options),
            options) {}

  static double narrowest(const std::vector<Point>& points, double power, const TpeOptions& options) {
    return options.consider_magic_clip ? std::max(std::pow(static_cast<double>(points.size() + 2), -power), 0.01)
                                       : 1e-12;
  }
  double log_ratio(const Point& point) const { return good.log_density(point) - bad.log_density(point); }

  Parzen good;
  Parzen bad;
};

class TpeSampler final : public Sampler {
 public:
  explicit TpeSampler(TpeOptions options) : options_(options) {}

  Limits start(const std::vector<Dimension>& parameters, std::uint64_t seed) override {
    parameters_ = parameters;
    seed_ = options_.seed ? static_cast<std::uint64_t>(*options_.seed) : seed;
    return {.blind = options_.n_startup_trials};
  }

  Point propose(std::uint64_t number, std::span<const Trial> earlier) const override {
    Random random(seed_, number);
    if (number < options_.n_startup_trials) return starting_point(number, random);

    // Among steps and choices the most promising point is often one that has been tried. Running it again teaches
    // nothing, so later attempts take fewer candidates, and at last any point.
    constexpr int most_attempts = 16;
    const Split split = Split::of(earlier);
    Point point;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      const int candidates = std::max(options_.n_ei_candidates >> attempt, 1);
      point = choose(attempt < most_attempts / 2 ? split : Split(), candidates, random);
      if (std::ranges::find(earlier, point, &Trial::point) == earlier.end()) break;
    }
    return point;
  }

 private:
  /// The first trials form a Latin hypercube: each has its own slice of every parameter.
  Point starting_point(std::uint64_t number, Random& random) const {
    constexpr std::uint64_t most_slices = 1024;
    const std::uint64_t count = std::min(options_.n_startup_trials, most_slices);
    Random shuffler(seed_, endless - number / count);
    std::vector<double> slices(count);
    std::iota(slices.begin(), slices.end(), 0);
    Point point;
    for (const Dimension& parameter : parameters_) {
      for (std::size_t left = count; left > 1; --left) std::swap(slices[left - 1], slices[shuffler.index(left)]);
      point.push_back(value_at(parameter, (slices[number % count] + random.uniform()) / static_cast<double>(count)));
    }
    return point;
  }

  /// Each candidate is drawn near one good trial, even when its parameters are scored one by one. Mixing the values of
  /// different trials would lose what made each of them good.
  Point choose(const Split& split, int candidates, Random& random) const {
    const Model joint(parameters_, split, options_);
    std::vector<Model> marginals;
    for (std::size_t i = 0; i < parameters_.size() && !options_.multivariate; ++i)
      marginals.emplace_back(std::span(parameters_).subspan(i, 1), split.along(i), options_);

    Point best;
    double best_score = 0;
    for (int drawn = 0; drawn < candidates; ++drawn) {
      Point candidate = joint.good.draw(random);
      double score = options_.multivariate ? joint.log_ratio(candidate) : 0;
      for (std::size_t i = 0; i < marginals.size(); ++i) score += marginals[i].log_ratio({candidate[i]});
      if (drawn > 0 && score <= best_score) continue;
      best = std::move(candidate);
      best_score = score;
    }
    return best;
  }

  TpeOptions options_;
  std::vector<Dimension> parameters_;
  std::uint64_t seed_ = 0;
};

}  // namespace

std::shared_ptr<Sampler> tpe_sampler(TpeOptions options) { return std::make_shared<TpeSampler>(options); }

}  // namespace ladon::search
