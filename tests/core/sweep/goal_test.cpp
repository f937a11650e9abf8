#include "core/sweep/results/goal.h"

#include <cmath>

#include <gtest/gtest.h>

#include "core/sweep/results/results.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

std::string chosen(const Goal& goal, const std::set<std::string>& metrics) {
  std::string all;
  for (const Objective& objective : Objective::choose(goal, metrics))
    all += (all.empty() ? "" : ", ") + (objective.direction() + (" " + objective.metric));
  return all;
}

TEST(Objective, IsInferredFromTheMetricsWhereTheGoalIsOpen) {
  EXPECT_EQ(chosen({}, {"val/acc"}), "maximize val/acc");
  EXPECT_EQ(chosen({}, {"acc_loss"}), "minimize acc_loss");
  EXPECT_EQ(chosen({}, {"acc", "loss", "score"}), "minimize loss");
  EXPECT_EQ(chosen({}, {"acc", "score"}), "maximize score");
  EXPECT_EQ(chosen({}, {"acc", "time"}), "minimize ");
  EXPECT_EQ(chosen({{"acc"}, {"minimize"}}, {"acc", "loss"}), "minimize acc");
}

TEST(Goal, AnotherObjectiveDropsTheOldDirection) {
  const auto changed = [](const std::vector<std::string>& lines) {
    Goal goal{{"time"}, {"maximize"}};
    goal.change(parse_overrides(lines));
    return chosen(goal, {});
  };
  EXPECT_EQ(changed({"ladon.objective=time"}), "maximize time");
  EXPECT_EQ(changed({"ladon.objective=loss"}), "minimize loss");
  EXPECT_EQ(changed({"ladon.direction=maximize", "ladon.objective=loss"}), "maximize loss");
  EXPECT_EQ(changed({"ladon.objective=[loss,time,acc]"}), "minimize loss, maximize time, maximize acc");
  EXPECT_EQ(changed({"ladon.objective=[a,b]", "ladon.direction=maximize"}), "maximize a, maximize b");
  for (const char* line : {"ladon.direction=up", "ladon.direction=[minimize,maximize]", "ladon.objective=[a,a]",
                           "ladon.objective=[]", "ladon.objective=[[a]]"})
    EXPECT_THROW(changed({line}), ConfigError) << line;
}

TEST(Results, RankByTheObjectiveThenByStateThenByNumber) {
  using enum JobEntry::State;
  const test::TempDir sweep;
  std::filesystem::create_directories(sweep.path() / SweepRecord::jobs_folder);
  for (const JobEntry& job : std::vector<JobEntry>{{.number = 0, .state = failed},
                                                   {.number = 1, .state = done, .metrics = {{"score", NAN}}},
                                                   {.number = 2, .state = done, .metrics = {{"score", -1}}},
                                                   {.number = 3, .state = done, .metrics = {{"score", 5}}},
                                                   {.number = 4, .state = done, .metrics = {{"score", 5}}}})
    JobFile(sweep.path(), job.number).append(job);

  std::vector<JobNumber> order;
  for (const Results::Row& row : Results::of_sweep(sweep.path(), {}).rows) order.push_back(row.job.number);
  EXPECT_EQ(order, (std::vector<JobNumber>{3, 4, 2, 1, 0}));
}

}  // namespace
}  // namespace ladon
