// The shipped metrics on cases that are small enough to count by hand, and how outputs are paired with classes.

#include <ATen/ops/arange.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include <ladon/formats.h>
#include <ladon/train/metric.h>

#include "plugins/train/metrics/classes.h"
#include "plugins/train/targets.h"
#include "tests/support/support.h"

namespace ladon::train {
namespace {

double measured(const std::string& node, const at::Tensor& outputs, const std::vector<std::int64_t>& classes) {
  Registry registry;
  add_classification_metrics(registry);
  const auto metric = registry.instantiate<Metric>(Config(parse_yaml(node)));
  Metric::State state = metric->measure(outputs, at::tensor(at::IntArrayRef(classes)));
  for (auto& [name, sum] : state.sums) sum = sum.to(at::kDouble);
  return metric->compute(state);
}

TEST(ShippedMetrics, F1LeavesOutPaddingAndClassesThatNeverOccur) {
  const at::Tensor outputs = at::eye(4).index_select(0, at::tensor({0, 0, 1, 1, 2, 3}));
  const std::vector<std::int64_t> classes{0, 0, 0, 1, 1, no_target};  // The classes score 4/5, 1/2 and 0.
  EXPECT_DOUBLE_EQ(measured("_target_: ladon.train.F1", outputs, classes), (0.8 + 0.5) / 3);
  EXPECT_DOUBLE_EQ(measured("{_target_: ladon.train.F1, average: weighted}", outputs, classes), (3 * 0.8 + 1) / 5);
  EXPECT_EQ(test::error_of([&] { measured("{_target_: ladon.train.F1, average: binary}", outputs, classes); }),
            "average=binary needs two classes, and the outputs have 4");
}

TEST(ShippedMetrics, ASingleOutputIsTheLogitOfClassOne) {
  const at::Tensor logits = at::tensor({-1.0, 2.0, 2.0, 30.0, 31.0}).unsqueeze(1);
  const std::vector<std::int64_t> classes{0, 0, 1, 0, 1};
  EXPECT_DOUBLE_EQ(measured("{_target_: ladon.train.F1, average: binary}", logits, classes), 4.0 / 6);
  EXPECT_DOUBLE_EQ(measured("_target_: ladon.train.Auc", logits, classes), 4.5 / 6);  // A tie is half a win.
}

TEST(ShippedMetrics, TheClassesAreLastForTokensAndSecondForImages) {
  const at::Tensor tokens = at::arange(18).view({2, 3, 3});
  EXPECT_TRUE(pair_with_classes(tokens, at::zeros({2, 3})).scores[1].equal(tokens[0][1]));
  const at::Tensor images = at::arange(54).view({2, 3, 3, 3});
  EXPECT_TRUE(pair_with_classes(images, at::zeros({2, 3, 3})).scores[1].equal(images[0].select(1, 0).select(1, 1)));
  EXPECT_EQ(pair_with_classes(at::zeros({2, 5, 3}), at::zeros({2, 3})).scores.sizes(), (at::IntArrayRef{6, 5}));
  EXPECT_EQ(pair_with_classes(at::zeros({1, 5}), at::zeros({1, 1})).scores.sizes(), (at::IntArrayRef{1, 5}));
  EXPECT_EQ(test::error_of([] { pair_with_classes(at::zeros({2, 5}), at::zeros({3})); }),
            "outputs of the shape [2, 5] are no scores for classes of the shape [3]");
}

}  // namespace
}  // namespace ladon::train
