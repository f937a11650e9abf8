// metrics.csv as programs and spreadsheets write it.

#include "core/sweep/curves/curves.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/text/text.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

/// Each curve on a line, as "NAME STEP:VALUE ...", and then the warnings.
std::string curves_of(std::string_view csv, const Curves::Options& options = {}) {
  const test::TempDir folder;
  const Curves read = Curves::read(folder.write("metrics.csv", csv), options);
  std::vector<std::string> lines;
  for (const Curves::Curve& curve : read.curves) {
    std::string& line = lines.emplace_back(curve.name);
    for (const Curves::Point& point : curve.points) line += fmt::format(" {}:{}", point.step, point.value);
  }
  lines.insert(lines.end(), read.warnings.begin(), read.warnings.end());
  return text::replace_all(text::join(lines, "\n"), folder.path().string() + "/", "");
}

TEST(Curves, AreTheSameHoweverTheFileWasSaved) {
  for (const char* csv : {
           "step,loss\n1,0.9\n2,0.5\n",
           "step,loss\n1,0.9\n2,0.5",
           "\xEF\xBB\xBFstep,loss\r\n1,0.9\r\n2,0.5\r\n",
           "\"step\",\"loss\"\n\"1\",\"0.9\"\n\"2\",\"0.5\"\n",
           "step,note,loss\n1,\"a,b\",0.9\n2,\"c\nd\",0.5\n",
           "loss,step\n0.9,1\n0.5,2\n",
           "Step;loss\n1;0,9\n2;0,5\n",
           "step\tloss\n1\t0.9\n2\t0.5\n",
           "step, loss,\n1, 0.9,\n,,\n\n2, 0.5,\n",
           "Run 7, lr 0.1\n\nstep,loss\n1,0.9\n2,0.5\n",
           ",step,loss\n0,1,0.9\n1,2,0.5\n",
           "# step,loss\n1.0e+00,9.0e-01\n2.0e+00,5.0e-01\n",
           "step,loss\n1,0.9\nstep,loss\n2,0.5\n",
           "step,loss\n1,0.9\nloss,step\n0.5,2\n",
           "step,loss\n0,NA\n1,90%\n2,tensor(0.5000)\n3,\n4,nan\n",
           "samples,loss\n1,0.9\n2,0.5\n",
       })
    EXPECT_EQ(curves_of(csv), "loss 1:0.9 2:0.5") << csv;
  EXPECT_EQ(curves_of("epoch,step,loss\n0,1,0.9\n0,2,0.5\n"), "epoch 1:0 2:0\nloss 1:0.9 2:0.5");
}

TEST(Curves, OtherCellsTellThousandsFromDecimals) {
  EXPECT_EQ(curves_of("step;loss\n1.000;0,9\n2.000;1,250\n"), "loss 1000:0.9 2000:1.25");
  EXPECT_EQ(curves_of("step,loss\n\"1,000\",0.9\n"), "loss 1000:0.9");
  EXPECT_EQ(curves_of("step;loss\n1;1,250\n"),
            "metrics.csv:2: loss is '1,250', whose comma may mark decimals or thousands; write it without a comma\n"
            "  the report's curves leave out such cells");
  const std::string doubt =
      "loss 1:1.25\nmetrics.csv:2: the point in '1.250' may mark decimals or thousands\n"
      "  the report takes it for decimals; write thousands without a point";
  EXPECT_EQ(curves_of("step;loss\n1;1.250\n"), doubt);
  EXPECT_EQ(curves_of("step,sizes,loss\n1,\"64,32\",1.250\n"), "sizes 1:64.32\n" + doubt);
  EXPECT_EQ(curves_of("step,loss\n1,1.250\n"), "loss 1:1.25");
}

TEST(Curves, WhatIsLeftOutIsNamed) {
  EXPECT_EQ(curves_of("step,loss\n1,0.9\n2,0,5\n"),
            "loss 1:0.9\nmetrics.csv:3: the row has 3 cells, and the header 2\n"
            "  the report's curves leave out such rows");
  EXPECT_EQ(curves_of("step,loss\n1,0.9\nmean,0.9\n"),
            "loss 1:0.9\nmetrics.csv:3: the step is 'mean', which is no number\n"
            "  the report's curves leave out such rows");
  EXPECT_EQ(curves_of("1,0.9\n2,0.5\n"),
            "metrics.csv: there is no header that names the step and the metrics, as in step,loss\n"
            "  the report has no curves from this file");
  EXPECT_EQ(curves_of("loss,acc\n0.9,0.1\n0.5,0.2\n"),
            "loss 1:0.9 2:0.5\nacc 1:0.1 2:0.2\n"
            "metrics.csv:1: no column is named 'step', and the first does not count upwards\n"
            "  the report draws the curves against the number of the row");
}

TEST(Curves, ARowThatMayStillBeWrittenIsLeftOut) {
  EXPECT_EQ(curves_of("step,loss\n1,0.9\n2,0.", {.is_complete = false}), "loss 1:0.9");
}

TEST(Curves, ALongOneKeepsEvenlySpacedPointsAndItsLast) {
  std::string csv = "step,loss\n";
  for (int step = 0; step < 10; ++step) csv += fmt::format("{},1\n", step);
  EXPECT_EQ(curves_of(csv, {.most_points = 4}), "loss 0:1 4:1 8:1 9:1");
}

}  // namespace
}  // namespace ladon
