// The rules of the shipped pruners.

#include <ladon/pruner.h>
#include <ladon/registry.h>

#include "tests/sweeps/sweeps.h"

namespace ladon::test {
namespace {

using Rivals = std::vector<LearningCurve>;

/// A curve with a point at each step from 0 to `last`.
LearningCurve level(double loss, int last, bool is_done = false) {
  LearningCurve curve{.is_done = is_done};
  for (int step = 0; step <= last; ++step) curve.points.push_back({1.0 * step, loss});
  return curve;
}

class Pruners : public testing::Test {
 protected:
  /// The step at which a job that would follow `whole` is pruned, or -1.
  double pruned_at(const std::string& pruner, const LearningCurve& whole, const Rivals& others) {
    const auto rule = registry.instantiate<Pruner>(Config(parse_yaml("{_target_: ladon.search." + pruner + "}")));
    LearningCurve job;
    for (const LearningCurve::Point& point : whole.points) {
      job.points.push_back(point);
      if (rule->should_prune(job, others)) return point.step;
    }
    return -1;
  }

  Registry registry{{ladon_program().parent_path() / "../lib/ladon/plugins"}};
  const LearningCurve best = level(1, 100, true);
};

TEST_F(Pruners, TheWarmupIsATenthOfARunOrFourRowsUntilOneIsDone) {
  for (const std::string pruner : {"Asha", "Median"}) {
    EXPECT_EQ(pruned_at(pruner, level(9, 100), {best, best}), 10);
    EXPECT_EQ(pruned_at(pruner, level(9, 100), {level(1, 50), level(1, 50)}), 3);
    EXPECT_EQ(pruned_at(pruner + ", min_share: 0.25", level(9, 100), {best, best}), 25);
    EXPECT_EQ(pruned_at(pruner + ", min_resource: 40", level(9, 100), {best, best}), 40);
    EXPECT_EQ(pruned_at(pruner + ", min_resource: 80", level(9, 100), {best, best}), -1);
  }
}

TEST_F(Pruners, AshaLetsAThirdPassEachRung) {
  const Rivals others = {best, level(3, 10), level(4, 10), level(5, 10), level(6, 10)};
  EXPECT_EQ(pruned_at("Asha", level(3.5, 100), others), 10);
  EXPECT_EQ(pruned_at("Asha", level(2, 100), others), 30);
  EXPECT_EQ(pruned_at("Asha, reduction_factor: 2", level(3.5, 100), others), 20);
  EXPECT_EQ(pruned_at("Asha", level(1, 100), others), -1);
}

TEST_F(Pruners, TheMedianIsOfThoseThatHaveReachedTheStep) {
  const Rivals others = {best, level(2, 100, true), level(5, 20), level(6, 20), level(7, 20)};
  EXPECT_EQ(pruned_at("Median", level(5.5, 100), others), 10);
  EXPECT_EQ(pruned_at("Median", level(4, 100), others), 21);
  EXPECT_EQ(pruned_at("Median, n_min_trials: 3", level(4, 100), others), -1);
  EXPECT_EQ(pruned_at("Median", level(1.5, 100), others), -1);
}

TEST_F(Pruners, ABadRowPrunesNothingButACurveWithoutANumberIsPruned) {
  LearningCurve spiked = level(1, 100);
  spiked.points[10].loss = HUGE_VAL;
  for (const char* pruner : {"Asha", "Median"}) {
    EXPECT_EQ(pruned_at(pruner, spiked, {best, best}), -1);
    EXPECT_EQ(pruned_at(pruner, level(HUGE_VAL, 100), {best, best}), 10);
  }
}

}  // namespace
}  // namespace ladon::test
