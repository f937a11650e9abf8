// A stranger's plugin, which replaces the trainer's parts through the public headers alone.

#include <ATen/ops/ones.h>

#include <ladon/plugin.h>
#include <ladon/train/schedule.h>
#include <ladon/train/strategy.h>

namespace {

using namespace ladon::train;
using ladon::Tensors;

// Every example maps 1 to 5.
struct Fives : Data {
  DataInfo load(DataCache&) override { return {.inputs = 1, .outputs = 1, .sizes = {{Split::train, 8}}}; }
  Batch batch(Split, std::span<const std::int64_t> examples) const override {
    const at::Tensor ones = at::ones({std::ssize(examples), 1});
    return {ones, ones.mul(5)};
  }
};

struct Scale : Model {
  std::vector<Layer> layers(const DataInfo&) override {
    Layer layer;
    layer.weights.push_back({"factor", {1}});
    if (spare_weight) layer.weights.push_back({"spare", {1}});
    layer.forward = [](const at::Tensor& input, std::span<const at::Tensor> weights, bool) {
      return input.mul(weights[0]);
    };
    return {layer};
  }
  Tensors initial_weights() const override { return {{"factor", at::ones({1})}, {"spare", at::ones({1})}}; }

  bool spare_weight = false;
};

void describe(ladon::Fields& field, Scale& scale) { field("spare_weight", scale.spare_weight); }

struct AbsoluteError : Objective {
  void check(const DataInfo&) const override {}
  Sums score(const at::Tensor& outputs, const at::Tensor& targets) const override {
    return {outputs.sub(targets).abs().sum(), targets.new_full({}, targets.numel()), {}};
  }
};

// Each step is as long as the rate times the number of steps so far, which is its state.
struct Strides : Optimizer {
  double learning_rate() const override { return 1; }
  Tensors initial_state(const at::Tensor& weight) const override { return {{"steps", weight.new_zeros({})}}; }
  void update(std::span<const Parameter> parameters, std::int64_t, double rate) const override {
    for (const Parameter& each : parameters) {
      each.weight.sub_(each.gradient.sign().mul(each.state.at("steps").add_(1)), rate);
    }
  }
};

struct Quarter : Schedule {
  double factor(std::int64_t, std::int64_t) const override { return 0.25; }
};

// Hands on to another strategy.
struct Delegate : Strategy {
  std::unique_ptr<Engine> start(ladon::TorchGroup& group, const Workload& workload) const override {
    return to->start(group, workload);
  }

  std::shared_ptr<Strategy> to;
};

void describe(ladon::Fields& field, Delegate& delegate) { field("to", delegate.to).required(); }

// Hands on to another network.
struct Wrapper : Model {
  std::vector<Layer> layers(const DataInfo& data) override { return inner->layers(data); }
  Tensors initial_weights() const override { return inner->initial_weights(); }

  std::shared_ptr<Model> inner;
};

void describe(ladon::Fields& field, Wrapper& wrapper) {
  field("inner", wrapper.inner).required();
  field.idle("dropout", "network=pretrained sets it");
}

}  // namespace

LADON_PLUGIN(registry) {
  registry.add<Data, Fives>("own.Fives");
  registry.add<Model, Scale>("own.Scale");
  registry.add<Model, Wrapper>("own.Wrapper");
  registry.add<Objective, AbsoluteError>("own.AbsoluteError");
  registry.add<Optimizer, Strides>("own.Strides");
  registry.add<Schedule, Quarter>("own.Quarter");
  registry.add<Strategy, Delegate>("own.Delegate");
}
