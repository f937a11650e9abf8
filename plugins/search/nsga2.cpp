#include "plugins/search/nsga2.h"

#include <algorithm>

#include "plugins/search/ranking.h"

namespace ladon::search {
namespace {

class Nsga2Sampler final : public Sampler {
 public:
  explicit Nsga2Sampler(Nsga2Options options) : options_(options) {}

  Limits start(const std::vector<Dimension>& parameters, std::uint64_t seed) override {
    parameters_ = parameters;
    seed_ = options_.seed ? static_cast<std::uint64_t>(*options_.seed) : seed;
    return {.blind = options_.population_size};
  }

  Point propose(std::uint64_t number, std::span<const Trial> earlier) const override {
    Random random(seed_, number);
    std::vector<const Trial*> population = rank_trials(earlier, options_.population_size);
    population.resize(std::min<std::size_t>(std::ranges::count_if(earlier, is_scored), options_.population_size));

    // A child is often a copy of its parent, and running that again teaches nothing.
    constexpr int most_attempts = 16;
    for (int attempt = 0; attempt < most_attempts && !population.empty(); ++attempt) {
      Point child = breed(population, random);
      if (std::ranges::find(earlier, child, &Trial::point) == earlier.end()) return child;
    }
    Point point;
    for (const Dimension& parameter : parameters_) point.push_back(value_at(parameter, random.uniform()));
    return point;
  }

 private:
  /// The better of two members that are drawn at random. The population is in order, best first.
  static const Point& parent(const std::vector<const Trial*>& population, Random& random) {
    const std::size_t one = random.index(population.size());
    return population[std::min(one, random.index(population.size()))]->point;
  }

  Point breed(const std::vector<const Trial*>& population, Random& random) const {
    Point child = parent(population, random);
    if (random.uniform() < options_.crossover_prob) {
      const Point& mate = parent(population, random);
      for (std::size_t i = 0; i < child.size(); ++i) {
        if (random.uniform() < options_.swapping_prob) child[i] = mate[i];
      }
    }
    const double mutation_prob = options_.mutation_prob.value_or(1 / static_cast<double>(child.size()));
    for (std::size_t i = 0; i < child.size(); ++i) {
      if (random.uniform() < mutation_prob) child[i] = mutate(parameters_[i], child[i], random);
    }
    return child;
  }

  /// Half of a number's mutations are a short step, which refines a good value. The others draw any value.
  static double mutate(const Dimension& parameter, double value, Random& random) {
    constexpr double step = 0.1;
    if (!parameter.choices.empty() || random.uniform() < 0.5) return value_at(parameter, random.uniform());
    return value_at(parameter, std::clamp(place_of(parameter, value) + step * random.normal(), 0.0, 1.0));
  }

  Nsga2Options options_;
  std::vector<Dimension> parameters_;
  std::uint64_t seed_ = 0;
};

}  // namespace

std::shared_ptr<Sampler> nsga2_sampler(Nsga2Options options) { return std::make_shared<Nsga2Sampler>(options); }

}  // namespace ladon::search
