// metrics.json as other programs write it.

#include <cmath>

#include <gtest/gtest.h>

#include "core/job/metric_text.h"
#include "core/job/metrics_files.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

ResultsFile results_of(std::string_view json) { return ResultsFile::read(test::TempDir().write("metrics.json", json)); }

TEST(MetricText, IsTheNumberThatItSpells) {
  for (const char* half : {"0.5", " 0.5 ", "+.5", "5e-1", "5E-01", "0,5", "0,500", "50%", "50 %", "50,0%",
                           "tensor(0.5000)", "tensor(0.5000, device='cuda:0')", "np.float32(0.5)"})
    EXPECT_EQ(read_metric(half), 0.5) << half;
  for (const char* large : {"-1,234.5", "-1.234,5", "-1 234,5", "-1'234.5", "\u22121\u00A0234.5"})
    EXPECT_EQ(read_metric(large), -1234.5) << large;
  EXPECT_TRUE(std::isnan(read_metric("nan").value_or(0)));
  for (const char* other : {"", "%", "resnet", "2026_01_31", "2026-01-31", "1.2.3", "1,2,3", "10.0.0.1", "12:30"})
    EXPECT_EQ(read_metric(other), std::nullopt) << other;
}

TEST(MetricText, TheFileDecidesWhatASignBeforeThreeDigitsMeans) {
  EXPECT_EQ(read_metric("1,234"), std::nullopt);
  EXPECT_EQ(read_metric("1,234", DecimalMark::point), 1234);
  EXPECT_EQ(read_metric("1,234", DecimalMark::comma), 1.234);
  EXPECT_EQ(read_metric("1.234"), 1.234);
  EXPECT_EQ(read_metric("1.234", DecimalMark::comma), 1234);
}

TEST(ResultsFile, NumbersInTextCountAndNotesDoNot) {
  const ResultsFile results = results_of(R"({"loss": "0.25", "val": {"acc": "75%"}, "model": "resnet", "epoch": 3})");
  EXPECT_EQ(results.metrics, (Metrics{{"loss", 0.25}, {"val/acc", 0.75}, {"epoch", 3}}));
  EXPECT_TRUE(results.doubts.empty());
  EXPECT_FALSE(results.is_flat_numbers);
}

TEST(ResultsFile, AResultThatIsNoNumberLeavesNoOtherKeyAsTheOnlyMetric) {
  for (const auto& [json, name] : {std::pair(R"({"val_loss": "n/a", "hours": 3})", "val_loss"),
                                   std::pair(R"({"tokens": "1,234", "hours": 3})", "tokens"),
                                   std::pair(R"({"regret": [0.5, 0.25], "best_epoch": 3})", "regret")}) {
    const ResultsFile results = results_of(json);
    EXPECT_EQ(results.metrics.size(), 2) << json;
    EXPECT_TRUE(std::isnan(results.metrics.at(name))) << json;
    ASSERT_EQ(results.doubts.size(), 1) << json;
    EXPECT_EQ(results.doubts[0].key, name);
  }
}

TEST(ResultsFile, RefusesTwoNumbersWithOneName) {
  const std::string error = test::error_of([] { results_of(R"({"val": {"acc": 1}, "val/acc": 2})"); });
  EXPECT_NE(error.find("two values have the name 'val/acc'"), std::string::npos) << error;
}

}  // namespace
}  // namespace ladon
