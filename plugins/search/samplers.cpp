// The samplers that learn nothing, and what all samplers share.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <fmt/format.h>

#include <ladon/error.h>

#include "plugins/search/sampler.h"

namespace ladon::search {
namespace {

double on_scale(const Dimension& parameter, double value) { return parameter.log ? std::log(value) : value; }

std::pair<double, double> ends(const Dimension& parameter) {
  const double half = parameter.step / 2;
  const double low = parameter.log ? std::max(parameter.low - half, parameter.low / 2) : parameter.low - half;
  return {on_scale(parameter, low), on_scale(parameter, parameter.high + half)};
}

class RandomSampler final : public Sampler {
 public:
  explicit RandomSampler(RandomOptions options) : options_(options) {}

  Limits start(const std::vector<Dimension>& parameters, std::uint64_t seed) override {
    parameters_ = parameters;
    seed_ = options_.seed ? static_cast<std::uint64_t>(*options_.seed) : seed;
    return {};
  }

  Point propose(std::uint64_t number, std::span<const Trial>) const override {
    Random random(seed_, number);
    Point point;
    for (const Dimension& parameter : parameters_) point.push_back(value_at(parameter, random.uniform()));
    return point;
  }

 private:
  RandomOptions options_;
  std::vector<Dimension> parameters_;
  std::uint64_t seed_ = 0;
};

/// Visits each cell once. It goes in long strides, so that fewer trials than cells still spread over the whole grid.
class GridSampler final : public Sampler {
 public:
  Limits start(const std::vector<Dimension>& parameters, std::uint64_t) override {
    constexpr double most_cells = 1e12;  // Keeps a stride times a trial's number within 64 bits.
    parameters_ = parameters;
    for (const Dimension& parameter : parameters) {
      if (parameter.step == 0) {
        throw ConfigError(Diagnostic{
            .message = fmt::format("the grid sampler cannot list the values of the interval of '{}'", parameter.name),
            .notes = {"use range(START,STOP,STEP), or hydra/sweeper/sampler=random"}});
      }
      if (static_cast<double>(cells_) * static_cast<double>(parameter.count()) > most_cells)
        throw ConfigError(fmt::format("the grid has more than {:.0f} cells, which is ladon's limit", most_cells));
      cells_ *= parameter.count();
    }
    stride_ = static_cast<std::uint64_t>(static_cast<double>(cells_) / std::numbers::phi);
    while (std::gcd(stride_, cells_) != 1) ++stride_;
    return {.trials = cells_};
  }

  Point propose(std::uint64_t number, std::span<const Trial>) const override {
    std::uint64_t cell = number * stride_ % cells_;
    Point point;
    for (const Dimension& parameter : parameters_) {
      const auto steps = static_cast<double>(cell % parameter.count());
      point.push_back(std::min(parameter.low + steps * parameter.step, parameter.high));
      cell /= parameter.count();
    }
    return point;
  }

 private:
  std::vector<Dimension> parameters_;
  std::uint64_t cells_ = 1;
  std::uint64_t stride_ = 1;
};

}  // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): the body seeds it.
Random::Random(std::uint64_t seed, std::uint64_t stream) {
  std::seed_seq words{seed, seed >> 32, stream, stream >> 32};
  engine_.seed(words);
}

double Random::uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

double place_of(const Dimension& parameter, double value) {
  const auto [low, high] = ends(parameter);
  if (low == high) return 0.5;
  return parameter.log && value <= 0 ? 0 : std::clamp((on_scale(parameter, value) - low) / (high - low), 0.0, 1.0);
}

double value_at(const Dimension& parameter, double place) {
  const auto [low, high] = ends(parameter);
  double value = parameter.log ? std::exp(std::lerp(low, high, place)) : std::lerp(low, high, place);
  if (parameter.step > 0) value = parameter.low + std::round((value - parameter.low) / parameter.step) * parameter.step;
  return std::clamp(value, parameter.low, parameter.high);
}

std::shared_ptr<Sampler> random_sampler(RandomOptions options) { return std::make_shared<RandomSampler>(options); }
std::shared_ptr<Sampler> grid_sampler(GridOptions) { return std::make_shared<GridSampler>(); }

}  // namespace ladon::search
