#include "core/sweep/results/groups.h"

#include <random>
#include <set>

#include <gtest/gtest.h>

#include <ladon/detail/pareto.h>

#include "core/sweep/results/group_tables.h"
#include "core/sweep/results/result_tables.h"

namespace ladon {
namespace {

/// Results over `lr` and `seed`, to which a test adds the jobs of one setting at a time.
class Grouping : public testing::Test {
 protected:
  void add(const Value& lr, const std::vector<double>& losses) {
    for (std::size_t seed = 0; seed < losses.size(); ++seed) add_job(lr, seed, {{"loss", losses[seed]}});
  }
  JobEntry& add_job(const Value& lr, std::size_t seed, Metrics metrics, JobEntry::State state = JobEntry::State::done) {
    results.rows.push_back({{.number = results.total++, .state = state, .metrics = std::move(metrics)}, {lr, seed}});
    return results.rows.back().job;
  }
  Groups grouped(const Goal& goal = {}) {
    results.rank(goal);
    return Groups::of(results);
  }
  std::string table(const Goal& goal = {}) {
    results.rank(goal);
    return results_table(results, 25);
  }

  Results results{.parameters = {"lr", "seed"}, .replicates = {"seed"}};
};

TEST(Summary, HasTheSamplesDeviationAndKeepsEqualNumbersExact) {
  const Summary spread = Summary::of(std::vector<double>{1e9 + 2, NAN, 1e9 + 4, 1e9 + 9});
  EXPECT_EQ(spread.count, 3);
  EXPECT_EQ(spread.mean, 1e9 + 5);
  EXPECT_DOUBLE_EQ(spread.deviation, std::sqrt(13.0));
  const Summary equal = Summary::of(std::vector{0.1, 0.1, 0.1});
  EXPECT_EQ(equal.mean, 0.1);
  EXPECT_EQ(equal.deviation, 0);
  EXPECT_TRUE(std::isnan(Summary::of(std::vector{1.0}).deviation));
}

TEST(Summary, TheMarginIsWelchs) {
  // Student's t at 97.5% is 2.776445 for four degrees of freedom, and 4.302653 for two.
  EXPECT_NEAR(margin_of_difference({3, 0, 1}, {3, 0, 1}), 2.776445 * std::sqrt(2.0 / 3), 1e-6);
  EXPECT_NEAR(margin_of_difference({3, 0, 1}, {9, 0, 0}), 4.302653 / std::sqrt(3.0), 1e-6);
  EXPECT_TRUE(std::isnan(margin_of_difference({1, 0, NAN}, {3, 0, 1})));
}

TEST(Summary, TheMarginCoversTheTrueDifferenceNineteenTimesInTwenty) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  const auto measure = [&](std::size_t count, double deviation) {
    std::vector<double> numbers(count);
    for (double& number : numbers) number = std::normal_distribution(0.0, deviation)(random);
    return Summary::of(numbers);
  };
  int misses = 0;
  for (int round = 0; round < 4000; ++round) {
    const Summary one = measure(5, 1);
    const Summary other = measure(8, 3);
    misses += std::abs(one.mean - other.mean) > margin_of_difference(one, other) ? 1 : 0;
  }
  EXPECT_NEAR(misses, 200, 45);
}

TEST_F(Grouping, RanksByTheMeanAndNotByTheLuckiestSeed) {
  add(0.1, {1, 5, 6});
  add(0.2, {2, 3, 4});
  EXPECT_EQ(table(),
            "lr   n  loss      jobs\n"
            "0.2  3  3 ± 1     3-5\n"
            "0.1  3  4 ± 2.65  0-2\n"
            "6 of 6 jobs done; lowest mean loss first; ± is the standard deviation over seed\n"
            "The best two are within the noise: they differ by 1 ± 5.74 (95% confidence).\n");
  EXPECT_EQ(group_csv(results, grouped()),
            "lr,n,loss_mean,loss_std,left_out\n0.2,3,3,1,\n0.1,3,4,2.6457513110645907,\n");
  EXPECT_EQ(grouped({{"loss"}, {"maximize"}}).groups[0].values, List{0.1});
}

TEST_F(Grouping, SaysWhenTheLeadIsClearOrCannotBeJudged) {
  const auto verdict = [this](const std::vector<double>& best, const std::vector<double>& second) {
    results.rows.clear();
    add("a", best);
    add("b", second);
    return noise_verdict(results, grouped()).at(0);
  };
  EXPECT_EQ(verdict({1, 2, 3}, {5, 6, 7}), "The best two are clearly apart: they differ by 4 ± 2.27 (95% confidence).");
  EXPECT_EQ(verdict({1}, {5, 6}), "The best two cannot be compared until each has two replicates.");
  EXPECT_EQ(verdict({1, 1}, {2, 2}), "The best two differ by 1, and neither changes with seed: does the job use it?");
  EXPECT_EQ(verdict({1, 2}, {1, 2}), "The best two have the same result for each seed: does the job use lr?");
  EXPECT_TRUE(verdict({1, 2}, {2, 1}).starts_with("The best two are within the noise"));
}

TEST_F(Grouping, NamesTheJobsThatAMeanLeavesOut) {
  add("a", {1, 2, NAN});
  add_job("a", 3, {}, JobEntry::State::failed);
  add("b", {5, 6, 7, 8});
  const Groups groups = grouped();
  EXPECT_EQ(groups.groups[0].count, 2);
  EXPECT_EQ(groups.groups[0].metrics[0].mean, 1.5);
  EXPECT_EQ(noise_verdict(results, groups).at(1), "The mean of lr=a leaves out jobs: 1 NaN, 1 failed.");
}

TEST_F(Grouping, APrunedJobIsNoResultAndItsSettingComesLast) {
  add("a", {1});
  add_job("a", 1, {{"loss", 0}}, JobEntry::State::pruned);
  add("b", {5, 6});
  const Groups groups = grouped();
  EXPECT_EQ(group_csv(results, groups),
            "lr,n,loss_mean,loss_std,left_out\nb,2,5.5,0.7071067811865476,\na,1,1,,1 pruned\n");
  EXPECT_FALSE(groups.lead);
}

TEST_F(Grouping, ASettingThatRunsTwiceGetsNoNarrowerMargin) {
  add("a", {1, 2, 3});
  add("b", {5, 6, 7});
  const double once = grouped().lead.value().margin;
  add("a", {1, 2, 3});
  EXPECT_EQ(grouped().lead.value().margin, once);
}

TEST_F(Grouping, KeepsValuesOfDifferentKindsApartAndUsersTextAsText) {
  results.parameters[0] = "n";
  add(1, {1});
  add("1", {2});
  add("=cmd(),x", {3});
  EXPECT_EQ(group_csv(results, grouped()),
            "config.n,n,loss_mean,loss_std,left_out\n1,1,1,,\n1,1,2,,\n\"'=cmd(),x\",1,3,,\n");
}

TEST_F(Grouping, TheParetoFrontIsThatOfTheMeans) {
  for (const auto& [lr, loss, acc] :
       {std::tuple("a", 1.0, 1.0), std::tuple("b", 3.0, 2.0), std::tuple("c", 2.0, 3.0)}) {
    add_job(lr, 0, {{"loss", loss}, {"acc", acc}});
    add_job(lr, 1, {{"loss", loss}, {"acc", acc}});
  }
  results.rows[2].job.metrics["acc"] = 3.5;
  EXPECT_EQ(
      table({{"loss", "acc"}}),
      "lr  n  loss   acc          front  jobs\n"
      "a   2  1 ± 0  1 ± 0        1      0-1\n"
      "c   2  2 ± 0  3 ± 0        1      4-5\n"
      "b   2  3 ± 0  2.75 ± 1.06  2      2-3\n"
      "6 of 6 jobs done; front 1 is the Pareto front of lowest mean loss and highest mean acc, with 2 settings; ± "
      "is the standard deviation over seed\n");
}

TEST(ParetoFronts, EqualThoseOfPeelingOneFrontAfterAnother) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  for (const std::size_t objectives : {1, 2, 3, 4}) {
    std::vector<std::vector<double>> points(120, std::vector<double>(objectives));
    for (std::vector<double>& point : points) std::ranges::generate(point, [&] { return random() % 6; });
    std::set<std::size_t> left;
    for (std::size_t i = 0; i < points.size(); ++i) left.insert(i);
    for (const std::vector<std::size_t>& front : detail::pareto_fronts(points)) {
      std::set<std::size_t> expected = left;
      std::erase_if(expected, [&](std::size_t point) {
        return std::ranges::any_of(left,
                                   [&](std::size_t other) { return detail::dominates(points[other], points[point]); });
      });
      EXPECT_EQ(std::set(front.begin(), front.end()), expected) << objectives;
      for (const std::size_t point : front) left.erase(point);
    }
    EXPECT_TRUE(left.empty());
  }
}

}  // namespace
}  // namespace ladon
