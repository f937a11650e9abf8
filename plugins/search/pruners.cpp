#include "plugins/search/pruners.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ladon::search {
namespace {

using Others = std::span<const LearningCurve>;

/// The steps within which a job may be pruned. They count from `origin`.
struct Window {
  /// Stopping a job after this share of its steps would save too little for the result that it loses.
  static constexpr double last_share = 0.75;
  /// Until a job is done, nothing says how long one is. The warm-up is then this many points.
  static constexpr std::size_t blind_warmup = 4;

  Window(const Warmup& warmup, const LearningCurve& job, Others others)
      : origin(warmup.min_resource ? 0 : job.points[0].step) {
    std::optional<double> length;
    for (const LearningCurve& other : others) {
      if (other.is_done) length = std::max(length.value_or(0), other.last_step() - origin);
    }
    if (length) closes = *length * last_share;
    if (warmup.min_resource) {
      opens = *warmup.min_resource;
    } else if (length > 0) {
      opens = *length * warmup.min_share;
    } else if (job.points.size() >= blind_warmup) {
      opens = job.points[blind_warmup - 1].step - origin;
    }
  }

  bool contains(double step) const { return opens <= step - origin && step - origin <= closes; }

  double origin;
  double opens = HUGE_VAL;
  double closes = HUGE_VAL;
};

/// The best losses up to `step` of the jobs that have got there, lowest first.
std::vector<double> losses_at(double step, Others others) {
  std::vector<double> losses;
  for (const LearningCurve& other : others) {
    if (other.points[0].step <= step && (other.is_done || other.last_step() >= step))
      losses.push_back(other.best_until(step));
  }
  std::ranges::sort(losses);
  return losses;
}

/// Whether no other job has had a lower loss by this job's last step.
bool is_leading(const LearningCurve& job, Others others) {
  const double step = job.last_step();
  const double loss = job.best_until(step);
  return std::ranges::none_of(others, [&](const LearningCurve& other) { return other.best_until(step) < loss; });
}

class AshaPruner final : public Pruner {
 public:
  explicit AshaPruner(AshaOptions options) : options_(options) {}

  /// A job is judged at its last rung again and again, since it may have got there before the jobs that beat it.
  bool should_prune(const LearningCurve& job, Others others) const override {
    const Window window(options_.warmup, job, others);
    if (!window.contains(job.last_step()) || is_leading(job, others)) return false;
    double rung = window.opens;
    while (rung * options_.reduction_factor <= job.last_step() - window.origin) rung *= options_.reduction_factor;
    const double step = std::ranges::find_if(job.points, [&](const LearningCurve::Point& point) {
                          return point.step - window.origin >= rung;
                        })->step;

    const std::vector<double> losses = losses_at(step, others);
    const auto better = std::ranges::lower_bound(losses, job.best_until(step)) - losses.begin();
    return static_cast<double>(better) >= static_cast<double>(losses.size() + 1) / options_.reduction_factor;
  }

 private:
  AshaOptions options_;
};

class MedianPruner final : public Pruner {
 public:
  explicit MedianPruner(MedianOptions options) : options_(options) {}

  bool should_prune(const LearningCurve& job, Others others) const override {
    const double step = job.last_step();
    if (!Window(options_.warmup, job, others).contains(step)) return false;
    const std::vector<double> losses = losses_at(step, others);
    const std::size_t count = losses.size();
    return count >= options_.n_min_trials &&
           job.best_until(step) > std::midpoint(losses[(count - 1) / 2], losses[count / 2]);
  }

 private:
  MedianOptions options_;
};

}  // namespace

std::shared_ptr<Pruner> asha_pruner(AshaOptions options) { return std::make_shared<AshaPruner>(options); }
std::shared_ptr<Pruner> median_pruner(MedianOptions options) { return std::make_shared<MedianPruner>(options); }

}  // namespace ladon::search
