// Parts that let a test see what a network is given and what it computes.

#include <ATen/TensorOperators.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/optimizer.h>

#include <ladon/train/objective.h>
#include <ladon/train/own_loop.h>
#include <ladon/train/torch_parts.h>

namespace {

using namespace ladon::train;

// Random tokens or images, of which the latest batch is in inputs.safetensors.
struct RecordedInputs : Data {
  explicit RecordedInputs(bool images) : are_images(images) {}

  DataInfo load(DataCache&) override {
    return {.task = Task::next_token, .inputs = 8, .outputs = 16, .sizes = {{Split::train, 4}, {Split::test, 4}}};
  }
  Batch batch(Split, std::span<const std::int64_t> examples) const override {
    const auto count = std::ssize(examples);
    const at::Tensor inputs = are_images ? at::randn({count, 3, 64, 48}) : at::randint(16, {count, 8}, at::kLong);
    ladon::write_safetensors("inputs.safetensors", {{"inputs", inputs}});
    return {inputs, at::ones({count})};
  }

  bool are_images;
};

struct RecordedOutputs : Objective {
  void check(const DataInfo&) const override {}
  Sums score(const at::Tensor& outputs, const at::Tensor&) const override {
    ladon::write_safetensors("outputs.safetensors", {{"outputs", outputs}});
    return {outputs.sum(), at::ones({})};
  }
};

// Its loss has a gradient penalty, and so a leaf that is rightly not a parameter.
struct Forgetful : torch::nn::Module {
  explicit Forgetful(bool registers) {
    register_module("head", head);
    if (registers) register_module("hidden", hidden);
  }

  void step(StepContext& step) {
    step.minimize([&](const NamedBatch& batch) {
      const torch::AutoGradMode enable(true);
      const at::Tensor points = at::randn({batch.size, 3}).requires_grad_();
      const at::Tensor sum = head(hidden(points).tanh()).sum();
      return torch::autograd::grad({sum}, {points}, {}, true, /*create_graph=*/true)[0].square().mean() + sum;
    });
  }

  torch::nn::Linear hidden{3, 5};
  torch::nn::Linear head{5, 1};
};

// Two numbers to predict from, and a mask for them.
struct Masked {
  static ladon::Tensors get(std::size_t) {
    return {{"rows", at::ones({2})}, {"mask", at::zeros({2})}, {"targets", at::ones({1})}};
  }
  static std::size_t size() { return 8; }
};

// The two examples of docs/fine-tuning.md and docs/optimizers.md.

struct Thaw : TrainingCallback {
  void on_step_start(Trainer& trainer) override {
    for (const at::Tensor& parameter : trainer.module().named_children()["0"]->parameters()) {
      parameter.requires_grad_(trainer.step() >= 3);
    }
  }
};

struct Lion : Optimizer {
  explicit Lion(double rate) : lr(rate) {}

  double learning_rate() const override { return lr; }
  ladon::Tensors initial_state(const at::Tensor& weight) const override {
    return {{"exp_avg", at::zeros_like(weight)}};
  }
  void update(std::span<const Parameter> parameters, std::int64_t /*step*/, double rate) const override {
    for (const Parameter& each : parameters) {
      const at::Tensor& average = each.state.at("exp_avg");
      each.weight.sub_(average.lerp(each.gradient, 0.1).sign(), rate);
      average.lerp_(each.gradient, 0.01);
    }
  }

  double lr;
};

// Takes two steps on gradients of 1, the second with the last group's rate doubled, and reports how far the weights
// moved.
struct OwnGroups : ladon::App {
  ladon::Metrics run(ladon::Job& job) override {
    torch::nn::Linear line(1, 1);
    for (const at::Tensor& parameter : line->parameters()) parameter.detach().zero_();
    for (const at::Tensor& parameter : line->parameters()) parameter.mutable_grad() = at::ones(parameter.sizes());
    const auto first = make_optimizer(job, "optimizer", *line);
    first->step();
    const auto second = make_optimizer(job, "optimizer", *line);
    load_optimizer_state(*second, *line, optimizer_state(*first, *line));
    torch::optim::OptimizerOptions& last = second->param_groups().back().options();
    last.set_lr(2 * last.get_lr());
    second->step();
    return {{"weight", line->weight.item<double>()}, {"bias", line->bias.item<double>()}};
  }
};

}  // namespace

LADON_PLUGIN(registry) {
  registry.add<Data, RecordedInputs>("tuning.RecordedInputs", ladon::arg("images", false));
  registry.add<Objective, RecordedOutputs>("tuning.RecordedOutputs");
  registry.add<ladon::App, OwnGroups>("tuning.OwnGroups");
  registry.add<TrainingCallback, Thaw>("tuning.Thaw");
  registry.add<Optimizer, Lion>("tuning.Lion", ladon::arg("lr", 1e-4));
  add_dataset<Masked>(registry, "tuning.Masked");
  add_module<Forgetful>(registry, "tuning.Forgetful", ladon::arg("registers", false));
}
