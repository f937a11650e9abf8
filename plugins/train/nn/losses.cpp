// The losses of torch.nn as objectives, with Python's arguments and defaults.

#include <optional>
#include <variant>
#include <vector>

#include <ATen/ops/binary_cross_entropy.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/l1_loss.h>
#include <ATen/ops/nll_loss.h>
#include <ATen/ops/smooth_l1_loss.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "plugins/train/metrics/classes.h"
#include "plugins/train/parts/objectives.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

// Python takes a tensor.
using LossWeights = std::optional<std::variant<double, std::vector<double>>>;

// One for each of the outputs' last dimension, or else one for all. Undefined if there are no weights.
at::Tensor weights_for(const at::Tensor& outputs, const LossWeights& weights, const char* argument) {
  if (!weights) return {};
  const std::int64_t columns = outputs.dim() > 1 ? outputs.size(-1) : 1;
  if (const auto* one = std::get_if<double>(&*weights)) return outputs.new_full({columns}, *one);
  const auto& each = std::get<std::vector<double>>(*weights);
  if (std::ssize(each) == columns) return at::tensor(each, outputs.options());
  throw Error(
      fmt::format("the objective's {} has {} numbers, but there are {} outputs", argument, each.size(), columns));
}

void describe_size_average(Fields& field) {
  field.only("size_average", {nullptr}, "PyTorch has replaced it by reduction");
}

void describe_reduction(Fields& field) {
  field.only("reduction", {"mean"}, "the trainer takes the mean over all passes and ranks");
}

void describe_reduce(Fields& field) {
  field.only("reduce", {nullptr}, "PyTorch has replaced it by reduction");
  describe_reduction(field);
}

// Compares each output with a target of its own.
struct ElementwiseLoss : Objective {
  void check(const DataInfo& data) const override {
    if (data.task != Task::regression) throw Error("this loss needs numbers as targets, and these are classes");
  }

  Sums score(const at::Tensor& outputs, const at::Tensor& targets) const final {
    const at::Tensor wanted = targets_like(outputs, targets);
    return {sum(outputs, wanted), wanted.new_full({}, wanted.numel()), measure(outputs.detach(), wanted)};
  }

  virtual at::Tensor sum(const at::Tensor& outputs, const at::Tensor& targets) const = 0;
  virtual std::vector<at::Tensor> measure(const at::Tensor&, const at::Tensor&) const { return {}; }
};

struct NoLossArguments {};

void describe(Fields& field, NoLossArguments&) {
  describe_size_average(field);
  describe_reduce(field);
}

struct AbsoluteLoss final : ElementwiseLoss {
  at::Tensor sum(const at::Tensor& outputs, const at::Tensor& targets) const override {
    return at::l1_loss(outputs, targets, at::Reduction::Sum);
  }
};

struct SmoothAbsoluteLoss final : ElementwiseLoss {
  at::Tensor sum(const at::Tensor& outputs, const at::Tensor& targets) const override {
    return at::smooth_l1_loss(outputs, targets, at::Reduction::Sum, beta);
  }

  double beta = 1;
};

void describe(Fields& field, SmoothAbsoluteLoss& loss) {
  describe_size_average(field);
  describe_reduce(field);
  field("beta", loss.beta).help("The error below which the loss is quadratic").min(0);
}

struct HuberObjective final : ElementwiseLoss {
  at::Tensor sum(const at::Tensor& outputs, const at::Tensor& targets) const override {
    return at::huber_loss(outputs, targets, at::Reduction::Sum, delta);
  }

  double delta = 1;
};

void describe(Fields& field, HuberObjective& loss) {
  describe_reduction(field);
  field("delta", loss.delta).help("The error below which the loss is quadratic").above(0);
}

enum class LossInput : bool { scores, probabilities };

template <LossInput Input>
struct BinaryLoss final : ElementwiseLoss {
  void check(const DataInfo& data) const override {
    if (data.task == Task::regression || data.outputs <= 2) return;
    throw Error(fmt::format("this loss tells two classes apart, and there are {}", data.outputs));
  }

  std::vector<std::string> statistics() const override { return {"accuracy"}; }

  at::Tensor sum(const at::Tensor& outputs, const at::Tensor& targets) const override {
    if (!targets.clamp(0, 1).equal(targets)) throw Error("binary cross-entropy needs targets from 0 to 1");
    const at::Tensor weights = weights_for(outputs, weight, "weight");
    if (Input == LossInput::probabilities)
      return at::binary_cross_entropy(outputs, targets, weights, at::Reduction::Sum);
    return at::binary_cross_entropy_with_logits(
        outputs, targets, weights, weights_for(outputs, positive_weight, "pos_weight"), at::Reduction::Sum);
  }

  std::vector<at::Tensor> measure(const at::Tensor& outputs, const at::Tensor& targets) const override {
    return {outputs.gt(Input == LossInput::scores ? 0 : 0.5).eq(targets.gt(0.5)).sum()};
  }

  LossWeights weight;
  LossWeights positive_weight;
};

template <LossInput Input>
void describe(Fields& field, BinaryLoss<Input>& loss) {
  field("weight", loss.weight).help("What the loss of each output is multiplied by").min(0);
  describe_size_average(field);
  describe_reduce(field);
  if constexpr (Input == LossInput::scores) {
    field("pos_weight", loss.positive_weight).help("The same for its positive examples alone").min(0);
  }
}

// As in Python, the mean is weighted by the targets' classes. The accuracy shares the loss's count, and so its weights.
template <LossInput Input>
struct ClassLoss final : Objective {
  void check(const DataInfo& data) const override {
    if (data.task == Task::regression) throw Error("this loss needs classes as targets, and these are numbers");
  }

  std::vector<std::string> statistics() const override { return {weight ? "weighted_accuracy" : "accuracy"}; }

  Sums score(const at::Tensor& outputs, const at::Tensor& targets) const override {
    if (targets.is_floating_point()) throw Error("this loss needs classes as targets, and these are numbers");
    if (outputs.dim() == 3 && outputs.size(1) == outputs.size(2) && outputs.size(1) > 1) {
      throw Error(
          Diagnostic{.message = fmt::format("in outputs of the shape {}, either of two dimensions may be the classes",
                                            outputs.sizes().vec()),
                     .notes = {"ladon.train.CrossEntropy takes the last"}});
    }
    const auto [scores, classes] = pair_with_classes(outputs, targets);
    const at::Tensor weights = weights_for(scores, weight, "weight");
    const at::Tensor loss =
        Input == LossInput::scores
            ? at::cross_entropy_loss(scores, classes, weights, at::Reduction::Sum, ignored, smoothing)
            : at::nll_loss(scores, classes, weights, at::Reduction::Sum, ignored);
    at::Tensor shares = classes.ne(ignored);
    if (weight) shares = weights.index_select(0, classes.mul(shares)).mul(shares);
    return {loss, shares.sum(), {scores.detach().argmax(1).eq(classes).mul(shares).sum()}};
  }

  LossWeights weight;
  std::int64_t ignored = no_target;
  double smoothing = 0;
};

template <LossInput Input>
void describe(Fields& field, ClassLoss<Input>& loss) {
  field("weight", loss.weight).help("How much each class counts").min(0);
  describe_size_average(field);
  field("ignore_index", loss.ignored).help("A target that counts for nothing");
  describe_reduce(field);
  if constexpr (Input == LossInput::scores) {
    field("label_smoothing", loss.smoothing)
        .help("The share of a target that is spread over all classes")
        .min(0)
        .max(1);
  }
}

}  // namespace

void add_torch_losses(Registry& registry) {
  registry.add("torch.nn.MSELoss", [](NoLossArguments) { return default_objective({.task = Task::regression}); })
      .help("The mean squared error");
  registry.add<Objective>("torch.nn.L1Loss", [](NoLossArguments) { return std::make_shared<AbsoluteLoss>(); })
      .help("The mean absolute error");
  registry.add<Objective, SmoothAbsoluteLoss>("torch.nn.SmoothL1Loss").help("The absolute error, rounded near zero");
  registry.add<Objective, HuberObjective>("torch.nn.HuberLoss").help("The squared error, linear for large errors");
  registry.add<Objective, BinaryLoss<LossInput::probabilities>>("torch.nn.BCELoss")
      .help("Binary cross-entropy of probabilities; it also reports the accuracy");
  registry.add<Objective, BinaryLoss<LossInput::scores>>("torch.nn.BCEWithLogitsLoss")
      .help("Binary cross-entropy of scores; it also reports the accuracy");
  registry.add<Objective, ClassLoss<LossInput::scores>>("torch.nn.CrossEntropyLoss")
      .help("The loss for scores of classes; it also reports the accuracy");
  registry.add<Objective, ClassLoss<LossInput::probabilities>>("torch.nn.NLLLoss")
      .help("The loss for the output of LogSoftmax; it also reports the accuracy");
}

}  // namespace ladon::train
