#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include <ladon/sweeper.h>

namespace ladon::search {

/// What `hydra.sweeper.sampler` names. Its methods are those of Sweeper.
class Sampler {
 public:
  static constexpr std::uint64_t endless = std::numeric_limits<std::uint64_t>::max();

  /// Upper bounds for the members of Sweeper::Plan that have these names.
  struct Limits {
    std::uint64_t trials = endless;
    std::uint64_t blind = endless;
  };

  virtual ~Sampler() = default;
  virtual Limits start(const std::vector<Dimension>& parameters, std::uint64_t seed) = 0;
  virtual Point propose(std::uint64_t number, std::span<const Trial> earlier) const = 0;
};

/// The random numbers of one trial. The standard's distributions are not used, since they differ between libraries.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream);

  /// A number in [0, 1).
  double uniform();
  double normal();
  std::size_t index(std::size_t count) { return engine_() % count; }

 private:
  std::mt19937_64 engine_;
};

// A place is a parameter's value mapped to [0, 1], on its linear or log scale. A parameter with steps gives each value
// the stretch of places that round to it.

double place_of(const Dimension& parameter, double value);
double value_at(const Dimension& parameter, double place);

struct RandomOptions {
  std::optional<std::int64_t> seed;
};
std::shared_ptr<Sampler> random_sampler(RandomOptions options);

struct GridOptions {};
std::shared_ptr<Sampler> grid_sampler(GridOptions options);

}  // namespace ladon::search
