#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include <ladon/job.h>

#include "core/compose/composer.h"

namespace ladon {

/// What the user has said about which jobs are best. An empty member is inferred from the metrics.
struct Goal {
  std::string objective;
  std::string direction;

  /// `ladon.objective`, or else the config's `optimized_metric`, and `ladon.direction`.
  static Goal read(const Composition& composition);
  /// Applies the overrides after --report. Throws ConfigError for any but those two settings.
  void change(const std::vector<Override>& overrides);
};

/// The metric that ranks the jobs, with its direction.
struct Objective {
  std::string metric;  ///< Empty if nothing says which it is.
  bool maximizes = false;

  /// Infers what `goal` leaves open from the names of the jobs' metrics.
  static Objective choose(const Goal& goal, const std::set<std::string>& metrics);
  /// The metric's value, negated if it is maximised, so that less is better. NaN if `metrics` lacks it.
  double loss(const Metrics& metrics) const;
  const char* direction() const { return maximizes ? "maximize" : "minimize"; }
};

/// Whether the user has set hydra.sweeper.direction.
bool has_sweeper_direction(const Composition& base);
/// The warning for a search that minimises `metric` only because no direction is set, if a grid would maximise it.
std::optional<Diagnostic> doubt_direction(const Composition& base, const std::string& metric);

}  // namespace ladon
