// Reading a metrics.csv while a job writes it.

#include "core/sweep/curves/curve_follower.h"

#include <fstream>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/job/metrics_files.h"
#include "core/sweep/pruning/curve_record.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

using CurvePoints = std::vector<Curves::Point>;

class Following : public testing::Test {
 protected:
  void append(const std::string& text) const { std::ofstream(job.path() / "metrics.csv", std::ios::app) << text; }

  /// Rows enough that the file is no longer read from its start.
  static std::string many_rows(const std::string& rest) {
    std::string rows;
    for (int step = 1; step <= 2000; ++step) rows += fmt::format("{}{}\n", step, rest);
    return rows;
  }

  test::TempDir job;
  CurveFollower follower{job.path(), ""};
};

TEST_F(Following, ARowCountsOnceItIsWhole) {
  append("step,loss\n1,0.");
  EXPECT_TRUE(follower.look().empty());
  append("25\n2,0.1");
  EXPECT_EQ(follower.look()["loss"], (CurvePoints{{1, 0.25}}));
  EXPECT_EQ(follower.last_look()["loss"].back(), (Curves::Point{2, 0.1}));
}

TEST_F(Following, ALongFileIsReadFromWhereItWasLeftUnderItsLatestHeader) {
  append("step;loss;acc\n" + many_rows(";0,5;1") + "step;acc;loss\n2001;1;0,4\n2002;1;0,3\n");
  EXPECT_EQ(follower.look()["loss"].size(), 2002);
  append("2003;1;0,2\n");
  EXPECT_EQ(follower.look()["loss"], (CurvePoints{{2002, 0.3}, {2003, 0.2}}));
}

TEST_F(Following, SeesAnAppAddColumnsAndCompleteItsLastRow) {
  MetricsTable table(job.path() / "metrics.csv");
  for (int step = 1; step <= 3000; ++step) {
    table.add(step, {{"loss", 0.123456789}});
    if (step % 1000 != 0) continue;
    follower.look();
    table.add(step, {{"validation", step}});
    EXPECT_EQ(follower.look().at("validation").back(), (Curves::Point{1.0 * step, 1.0 * step}));
  }
}

TEST_F(Following, ACellOfSeveralLinesLosesNoRow) {
  append("step,loss,note\n" + many_rows(",1,x") + "2001,2,\"a\nb\"\n");
  EXPECT_EQ(follower.look()["loss"].back(), (Curves::Point{2001, 2}));
  append("2002,3,x\n");
  EXPECT_EQ(follower.look()["loss"].back(), (Curves::Point{2002, 3}));
}

TEST_F(Following, AnEarlierRunsFileIsNotThisJobs) {
  job.write("csv/version_0/metrics.csv", "step,loss\n1,9\n");
  CurveFollower later(job.path(), "");
  EXPECT_TRUE(later.last_look().empty());
  job.write("csv/version_1/metrics.csv", "step,loss\n1,2\n");
  EXPECT_EQ(later.last_look()["loss"], (CurvePoints{{1, 2}}));
}

TEST_F(Following, LightningsVersionsFormOneCurveUnlessTheJobHasItsOwnFile) {
  job.write("logs/run/version_9/metrics.csv", "epoch,loss,step\r\n0,9,1\r\n0,8,2\r\n0,7,3\r\n");
  job.write("logs/run/version_10/metrics.csv", "loss,step\r\n6,3\r\n5,4\r\n");
  job.write("previous/1/version_0/metrics.csv", "loss,step\r\n0,0\r\n");
  EXPECT_EQ(Curves::of_job(job.path(), {}).curves.at(1).points, (CurvePoints{{1, 9}, {2, 8}, {3, 6}, {4, 5}}));
  append("step,own\n1,1\n");
  EXPECT_EQ(Curves::of_job(job.path(), {}).curves.at(0).name, "own");
}

TEST_F(Following, ALongCurveIsRecordedThinnedAndExactly) {
  CurveRecord record{"loss"};
  for (int step = 1; step <= 1'000'000; ++step) record.add({1.0 * step, step == 2 ? HUGE_VAL : 1.0 / step});
  EXPECT_EQ(record.points[49].step, 50);
  EXPECT_LT(record.points.size(), 600);
  record.write(job.path() / "0.curve");
  EXPECT_EQ(CurveRecord::read(job.path() / "0.curve").points, record.points);
}

}  // namespace
}  // namespace ladon
