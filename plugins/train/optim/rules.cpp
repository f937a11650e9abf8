// The classes of torch.optim that parts/optimizers.cpp does not fuse, with Python's arguments, defaults and names of
// state.

#include <ATen/ops/full_like.h>
#include <ATen/ops/zeros_like.h>

#include <ladon/train/optimizer.h>

#include "plugins/train/optim/momentum.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

class RmsProp final : public MomentumOptimizer {
 public:
  struct Options {
    double rate = 0.01;
    double alpha = 0.99;
    double epsilon = 1e-8;
    double weight_decay = 0;
    double momentum = 0;
    bool is_centered = false;
    bool maximizes = false;
  };

  explicit RmsProp(const Options& options) : options_(options) {}

  double learning_rate() const override { return options_.rate; }

  std::shared_ptr<Optimizer> with_momentum(double momentum) const override {
    Options options = options_;
    options.momentum = momentum;
    return std::make_shared<RmsProp>(options);
  }

  Tensors initial_state(const at::Tensor& weight) const override {
    Tensors state{{"square_avg", at::zeros_like(weight)}};
    if (options_.momentum > 0) state["momentum_buffer"] = at::zeros_like(weight);
    if (options_.is_centered) state["grad_avg"] = at::zeros_like(weight);
    return state;
  }

  void update(std::span<const Parameter> parameters, std::int64_t, double rate) const override {
    for (const Parameter& parameter : parameters) update_one(parameter, rate);
  }

 private:
  void update_one(const Parameter& parameter, double rate) const {
    at::Tensor gradient = options_.maximizes ? parameter.gradient.neg() : parameter.gradient;
    if (options_.weight_decay != 0) gradient = gradient.add(parameter.weight, options_.weight_decay);
    const double share = 1 - options_.alpha;
    at::Tensor variance = parameter.state.at("square_avg").mul_(options_.alpha).addcmul_(gradient, gradient, share);
    if (options_.is_centered) {
      const at::Tensor& mean = parameter.state.at("grad_avg").lerp_(gradient, share);
      variance = variance.addcmul(mean, mean, -1);
    }
    const at::Tensor scale = variance.sqrt().add_(options_.epsilon);
    if (options_.momentum > 0) {
      const at::Tensor& velocity = parameter.state.at("momentum_buffer");
      parameter.weight.add_(velocity.mul_(options_.momentum).addcdiv_(gradient, scale), -rate);
    } else {
      parameter.weight.addcdiv_(gradient, scale, -rate);
    }
  }

  Options options_;
};

void describe(Fields& field, RmsProp::Options& options) {
  field("lr", options.rate).help("The learning rate").min(0);
  field("alpha", options.alpha).help("How slowly the mean of the gradient's square moves").min(0).max(1);
  field("eps", options.epsilon).help("Added to the denominator").min(0);
  field("weight_decay", options.weight_decay).help("How strongly weights are drawn to zero").min(0);
  field("momentum", options.momentum).help("The share of the last step that carries over").min(0);
  field("centered", options.is_centered).help("Divide by the gradient's deviation, and not by its root mean square");
  field.idle("capturable", "it concerns only CUDA graphs");
  field.idle("foreach", "it only chooses among PyTorch's kernels");
  field("maximize", options.maximizes).help("Follow the gradient upwards");
  field.only("differentiable", {false}, "the trainer records no gradient of an update");
}

class Adagrad final : public Optimizer {
 public:
  struct Options {
    double rate = 0.01;
    double rate_decay = 0;
    double weight_decay = 0;
    double initial_sum = 0;
    double epsilon = 1e-10;
    bool maximizes = false;
  };

  explicit Adagrad(const Options& options) : options_(options) {}

  double learning_rate() const override { return options_.rate; }

  Tensors initial_state(const at::Tensor& weight) const override {
    return {{"sum", at::full_like(weight, options_.initial_sum)}};
  }

  void update(std::span<const Parameter> parameters, std::int64_t step, double rate) const override {
    const double decayed_rate = rate / (1 + static_cast<double>(step - 1) * options_.rate_decay);
    for (const Parameter& parameter : parameters) {
      at::Tensor gradient = options_.maximizes ? parameter.gradient.neg() : parameter.gradient;
      if (options_.weight_decay != 0) gradient = gradient.add(parameter.weight, options_.weight_decay);
      const at::Tensor& sum = parameter.state.at("sum").addcmul_(gradient, gradient);
      parameter.weight.addcdiv_(gradient, sum.sqrt().add_(options_.epsilon), -decayed_rate);
    }
  }

 private:
  Options options_;
};

void describe(Fields& field, Adagrad::Options& options) {
  field("lr", options.rate).help("The learning rate").min(0);
  field("lr_decay", options.rate_decay).help("How fast the rate falls with the number of updates").min(0);
  field("weight_decay", options.weight_decay).help("How strongly weights are drawn to zero").min(0);
  field("initial_accumulator_value", options.initial_sum).help("What the sum of squares starts at").min(0);
  field("eps", options.epsilon).help("Added to the denominator").min(0);
  field.idle("foreach", "it only chooses among PyTorch's kernels");
  field("maximize", options.maximizes).help("Follow the gradient upwards");
  field.only("differentiable", {false}, "the trainer records no gradient of an update");
  field.idle("fused", "it only chooses among PyTorch's kernels");
}

}  // namespace

void add_torch_optimizers(Registry& registry) {
  registry.add<Optimizer, RmsProp>("torch.optim.RMSprop").help("Divides each gradient by its recent root mean square");
  registry.add<Optimizer, Adagrad>("torch.optim.Adagrad")
      .help("Divides each gradient by the root of its sum of squares");
}

}  // namespace ladon::train
