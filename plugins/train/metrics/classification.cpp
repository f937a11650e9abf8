// Metrics of classifiers, with the definitions of scikit-learn.

#include <ATen/TensorOperators.h>
#include <ATen/ops/bincount.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/zeros_like.h>
#include <fmt/format.h>

#include <ladon/train/data.h>
#include <ladon/train/metric.h>

#include "plugins/train/metrics/classes.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

// Leaves out padding, and reads a single score as the logit of class 1 against class 0.
ClassScores labelled_scores(const at::Tensor& outputs, const at::Tensor& targets) {
  if (targets.is_floating_point() && !targets.equal(targets.round())) {
    throw Error("this metric needs classes as targets, and these are fractions");
  }
  const ClassScores all = pair_with_classes(outputs, targets);
  const at::Tensor labelled = all.classes.ne(no_target).nonzero().squeeze(1);
  at::Tensor scores = all.scores.index_select(0, labelled);
  if (scores.size(1) == 1) scores = at::cat({at::zeros_like(scores), scores}, 1);
  const at::Tensor classes = all.classes.index_select(0, labelled);
  if ((classes.lt(0) | classes.ge(scores.size(1))).any().item<bool>()) {
    throw Error(fmt::format("a target is none of the {} classes that the outputs have", scores.size(1)));
  }
  return {scores, classes};
}

struct F1 final : Metric {
  enum class Average : std::uint8_t { macro, weighted, binary };

  State measure(const at::Tensor& outputs, const at::Tensor& targets) const override {
    const auto [scores, classes] = labelled_scores(outputs, targets);
    const std::int64_t count = scores.size(1);
    if (average == Average::binary && count != 2) {
      throw Error(fmt::format("average=binary needs two classes, and the outputs have {}", count));
    }
    const at::Tensor predicted = scores.argmax(1);
    return {.sums = {{"actual", at::bincount(classes, {}, count)},
                     {"predicted", at::bincount(predicted, {}, count)},
                     {"correct", at::bincount(classes.masked_select(predicted.eq(classes)), {}, count)}}};
  }

  double compute(const State& state) const override {
    const at::Tensor& actual = state.sums.at("actual");
    const at::Tensor mentions = actual + state.sums.at("predicted");
    const at::Tensor f1 = 2 * state.sums.at("correct") / mentions.clamp_min(1);
    if (average == Average::binary) return f1[1].item<double>();
    const at::Tensor weights = average == Average::weighted ? actual : mentions.sign();
    return (f1.dot(weights) / weights.sum()).item<double>();
  }

  Average average = Average::macro;
};

void describe(Choices<F1::Average>& choice) {
  choice("macro", F1::Average::macro);
  choice("weighted", F1::Average::weighted);
  choice("binary", F1::Average::binary);
}

void describe(Fields& field, F1& f1) {
  field("average", f1.average).help("The mean over the classes, that mean weighted by their sizes, or class 1 alone");
}

struct Auc final : Metric {
  State measure(const at::Tensor& outputs, const at::Tensor& targets) const override {
    const auto [scores, classes] = labelled_scores(outputs, targets);
    // Logarithms keep confident examples apart, whose probabilities would all round to 1.
    return {.rows = {{"scores", scores.to(at::kDouble).log_softmax(1)}, {"classes", classes}}};
  }

  double compute(const State& state) const override {
    const at::Tensor& scores = state.rows.at("scores");
    double sum = 0;
    int present = 0;
    for (std::int64_t i = 0; i < scores.size(1); ++i) {
      const at::Tensor is_member = state.rows.at("classes").eq(i);
      const at::Tensor members = scores.select(1, i).masked_select(is_member);
      const at::Tensor others = std::get<0>(scores.select(1, i).masked_select(~is_member).sort());
      if (members.numel() == 0 || others.numel() == 0) continue;
      // A member wins against each lower score, and a tie is half a win.
      const at::Tensor halves =
          at::searchsorted(others, members) + at::searchsorted(others, members, /*out_int32=*/false, /*right=*/true);
      sum += halves.to(at::kDouble).mean().item<double>() / static_cast<double>(2 * others.numel());
      ++present;
    }
    if (present == 0) throw Error("the area under the ROC curve needs examples of two classes, and these have one");
    return sum / present;
  }
};

}  // namespace

void add_classification_metrics(Registry& registry) {
  registry.add<Metric, F1>("ladon.train.F1").help("The harmonic mean of precision and recall");
  registry.add<Metric, Auc>("ladon.train.Auc").help("The area under the ROC curve, of each class against the rest");
}

}  // namespace ladon::train
