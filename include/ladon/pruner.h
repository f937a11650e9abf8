#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace ladon {

/// The objective of one job over its steps. A long curve is thinned, to steps that lie at least 2% apart.
struct LearningCurve {
  struct Point {
    double step = 0;
    double loss = 0;  ///< The objective, negated if it is maximised, so that less is better. Infinite for NaN.
  };

  std::vector<Point> points;  ///< By rising step, and never empty.
  bool is_done = false;       ///< Whether the job has run to its end. If not, it may be running, pruned or failed.

  double last_step() const { return points.back().step; }
  /// The lowest loss up to and including `step`. Infinite before the first point.
  double best_until(double step) const {
    double best = HUGE_VAL;
    for (const Point& point : points) {
      if (point.step <= step) best = std::min(best, point.loss);
    }
    return best;
  }
};

/// What `ladon.sweep.pruner` names: it decides which jobs are hopeless. Each job builds its own, on its own machine, so
/// it can keep no state about the others. ladon records the curves and the decisions, and stops the job.
class Pruner {
 public:
  virtual ~Pruner() = default;

  /// Called when a running job's curve has grown, on a thread beside the job. `others` are the jobs that it competes
  /// with, as far as they have got.
  virtual bool should_prune(const LearningCurve& job, std::span<const LearningCurve> others) const = 0;
};

}  // namespace ladon
