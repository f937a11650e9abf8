#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace ladon {

/// One parameter of a search: a number from `low` to `high`, both included. For a choice it is the index.
struct Dimension {
  std::string name;
  std::vector<std::string> choices;  ///< The overrides, which have no order; empty for a number.
  double low = 0;
  double high = 0;
  double step = 0;   ///< The distance between the values; 0 for any real number.
  bool log = false;  ///< Whether ratios count, and not differences. `low` is then above 0.

  /// How many values there are, if `step` is not 0.
  std::uint64_t count() const { return static_cast<std::uint64_t>(std::llround((high - low) / step)) + 1; }
};

/// A number for each parameter. One that lies between two steps stands for the nearer.
using Point = std::vector<double>;

/// A point that has been tried. If it has replicates, its loss is the mean of theirs.
struct Trial {
  Point point;
  /// The objective, negated if it is maximised, so that less is better. It is infinite for a trial that failed or gave
  /// NaN, and empty for one that may still be running.
  std::optional<double> loss;
  /// With several objectives, the loss of each; `loss` is the first. All are infinite if one is. It is empty when
  /// `loss` is, and with one objective.
  std::vector<double> losses = {};

  /// `auto& [point, loss] = trial` takes these two members, however many others there are.
  template <std::size_t i>
  auto& get() {
    return std::get<i>(std::tie(point, loss));
  }
  template <std::size_t i>
  auto& get() const {
    return std::get<i>(std::tie(point, loss));
  }
};

/// What `hydra.sweeper` names: it chooses the points of a search. It needs no state but the trials, so a search can be
/// resumed, and one that draws from the seed and the trial's number gives the same points whichever job ends first.
class Sweeper {
 public:
  struct Plan {
    std::string name;  ///< For optimization_results.yaml.
    std::uint64_t trials = 0;
    /// How many trials may run at once. Trial N learns the losses of the trials up to N - parallel.
    std::uint64_t parallel = 1;
    /// How many of the first trials need no losses. They are not told of the earlier trials.
    std::uint64_t blind = 0;
    bool maximizes = false;
    /// More failed trials than this end the search.
    std::optional<std::uint64_t> most_failures;
    /// For several objectives, whether each is maximised. If it is not empty, it stands in for `maximizes`.
    std::vector<bool> maximizes_each = {};
  };

  virtual ~Sweeper() = default;

  /// Called first. `seed` is random, and stays the same when the search is resumed. Throws ConfigError for parameters
  /// that it cannot search.
  virtual Plan start(const std::vector<Dimension>& parameters, std::uint64_t seed) = 0;
  virtual Point propose(std::uint64_t number, std::span<const Trial> earlier) = 0;
};

}  // namespace ladon

template <>
struct std::tuple_size<ladon::Trial> : std::integral_constant<std::size_t, 2> {};
template <std::size_t i>
struct std::tuple_element<i, ladon::Trial> : std::tuple_element<i, std::tuple<ladon::Point, std::optional<double>>> {};
