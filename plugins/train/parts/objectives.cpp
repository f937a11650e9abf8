#include "plugins/train/parts/objectives.h"

#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/mse_loss.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "plugins/train/metrics/classes.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

class MeanSquaredError final : public Objective {
 public:
  void check(const DataInfo& data) const override {
    if (data.task != Task::regression) throw Error("the squared error needs numbers as targets, and these are classes");
  }

  Sums score(const at::Tensor& outputs, const at::Tensor& targets) const override {
    const at::Tensor wanted = targets_like(outputs, targets);
    return {at::mse_loss(outputs, wanted, at::Reduction::Sum), wanted.new_full({}, wanted.numel()), {}};
  }
};

class CrossEntropy final : public Objective {
 public:
  void check(const DataInfo& data) const override {
    if (data.task == Task::regression) throw Error("cross-entropy needs classes as targets, and these are numbers");
  }

  std::vector<std::string> statistics() const override { return {"accuracy"}; }

  Sums score(const at::Tensor& outputs, const at::Tensor& targets) const override {
    if (targets.is_floating_point()) throw Error("cross-entropy needs classes as targets, and these are numbers");
    const auto [logits, classes] = pair_with_classes(outputs, targets);
    const at::Tensor correct = logits.detach().argmax(1).eq(classes).sum();
    return {at::cross_entropy_loss(logits, classes, {}, at::Reduction::Sum, no_target),
            classes.ne(no_target).sum(),
            {correct}};
  }
};

class ScaledOutputs final : public Objective {
 public:
  ScaledOutputs(std::shared_ptr<Objective> objective, table::Scaling scaling)
      : objective_(std::move(objective)), scaling_(scaling) {}

  void check(const DataInfo& data) const override { objective_->check(data); }
  std::vector<std::string> statistics() const override { return objective_->statistics(); }

  Sums score(const at::Tensor& outputs, const at::Tensor& targets) const override {
    const at::Tensor values = outputs.detach();
    const at::Tensor zero_with_gradient = outputs.sub(values).div(scaling_.scale);
    return objective_->score(values.mul(scaling_.scale).add(scaling_.mean).add(zero_with_gradient), targets);
  }

 private:
  std::shared_ptr<Objective> objective_;
  table::Scaling scaling_;
};

}  // namespace

at::Tensor targets_like(const at::Tensor& outputs, const at::Tensor& targets) {
  // Broadcasting would compare each output of a column [n, 1] with each target of a row [n].
  if (outputs.squeeze().sizes() != targets.squeeze().sizes()) {
    throw Error(
        fmt::format("the outputs have the shape {}, but the targets {}", outputs.sizes().vec(), targets.sizes().vec()));
  }
  return targets.to(outputs.scalar_type()).reshape_as(outputs);
}

bool is_squared_error(const Objective& objective) {
  return dynamic_cast<const MeanSquaredError*>(&objective) != nullptr;
}

std::shared_ptr<Objective> with_scaled_outputs(std::shared_ptr<Objective> objective, table::Scaling scaling) {
  if (scaling == table::Scaling()) return objective;
  return std::make_shared<ScaledOutputs>(std::move(objective), scaling);
}

std::shared_ptr<Objective> default_objective(const DataInfo& data) {
  if (data.task == Task::regression) return std::make_shared<MeanSquaredError>();
  return std::make_shared<CrossEntropy>();
}

void add_objectives(Registry& registry) {
  registry.add<Objective, MeanSquaredError>("ladon.train.MeanSquaredError").help("The loss for regression");
  registry.add<Objective, CrossEntropy>("ladon.train.CrossEntropy")
      .help("The loss for classes and tokens, in nats; it also reports the accuracy");
}

}  // namespace ladon::train
