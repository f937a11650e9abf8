#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <ladon/job.h>

#include "core/compose/composer.h"

namespace ladon {

/// What the user has said about which jobs are best. An empty member is inferred from the metrics.
struct Goal {
  std::vector<std::string> objectives;
  std::vector<std::string> directions;  ///< One for each objective, or one for all.

  /// `ladon.objective`, or else the config's `optimized_metric`, and `ladon.direction`. Throws ConfigError.
  static Goal read(const Composition& composition);
  /// Applies the overrides after --report. Throws ConfigError for any but those two settings.
  void change(const std::vector<Override>& overrides);
  /// How many objectives there are: at least one.
  std::size_t count() const;
  /// The direction that is given for an objective; empty if none is.
  std::string direction_of(std::size_t objective) const;
};

/// The names that the config's `optimized_metric` gives. Any program may use this key in its own way, so what is no
/// name or list of names is not an error.
std::vector<std::string> optimized_metrics(const Composition& composition);

/// A metric that ranks the jobs, with its direction.
struct Objective {
  std::string metric;  ///< Empty if nothing says which it is.
  bool maximizes = false;

  /// The `goal.count()` objectives. What `goal` leaves open is inferred from the names of the jobs' metrics, and
  /// several objectives without names are the metrics `objective_0`, `objective_1` and so on.
  static std::vector<Objective> choose(const Goal& goal, const std::set<std::string>& metrics);
  /// The metric's value, negated if it is maximised, so that less is better. NaN if `metrics` lacks it.
  double loss(const Metrics& metrics) const;
  const char* direction() const { return maximizes ? "maximize" : "minimize"; }
};

/// The front that each contender is in: 1 for the Pareto front, 2 for the front of the rest, and so on. It is 0 for a
/// contender that is null or lacks a number, and for all if there is only one objective.
std::vector<std::size_t> front_numbers(const std::vector<Objective>& objectives,
                                       std::span<const Metrics* const> contenders);

/// Whether the user has set hydra.sweeper.direction.
bool has_sweeper_direction(const Composition& base);
/// The warning for a search that minimises `metric` only because no direction is set, if a grid would maximise it.
std::optional<Diagnostic> doubt_direction(const Composition& base, const std::string& metric);

}  // namespace ladon
