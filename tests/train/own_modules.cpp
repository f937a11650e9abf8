// Modules, data sets and callbacks as users write them. module_reference.py has the twins of the modules and of Rows.

#include <cmath>

#include <torch/data/datasets/base.h>
#include <torch/data/datasets/map.h>
#include <torch/data/transforms/stack.h>
#include <torch/data/transforms/tensor.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/linear.h>

#include <ladon/log.h>
#include <ladon/train/model.h>
#include <ladon/train/torch_parts.h>

namespace {

using ladon::Tensors;
using ladon::train::NamedBatch;
using ladon::train::StepContext;
using ladon::train::Trainer;
using torch::Tensor;
using torch::nn::Linear;

// It has buffers, a layer under two names, one that only some batches need, and one that none does.
struct MixedImpl : torch::nn::Module {
  MixedImpl(std::int64_t inputs, double dropout)
      : first(register_module("first", Linear(torch::nn::LinearOptions(inputs, 6).bias(false)))),
        norm(register_module("norm", torch::nn::BatchNorm1d(6))),
        drop(register_module("drop", torch::nn::Dropout(dropout))),
        shared(register_module("shared", Linear(6, 6))),
        again(register_module("again", shared)),
        rare(register_module("rare", Linear(6, 6))),
        spare(register_module("spare", Linear(6, 6))),
        head(register_module("head", Linear(6, 3))) {}

  Tensor forward(const Tensor& rows) {
    Tensor values = again(shared(drop(norm(first(rows)).relu())).tanh());
    if (is_training() && rows[0][0].item<float>() > 0.5) values = values + rare(values);
    return head(values);
  }

  Linear first;
  torch::nn::BatchNorm1d norm;
  torch::nn::Dropout drop;
  Linear shared, again, rare, spare, head;
};
TORCH_MODULE(Mixed);

// The second optimiser's loss reads weights that the first has just changed, and counts only some examples.
struct Pair : torch::nn::Module {
  void step(StepContext& step) {
    step.minimize("left", [&](const NamedBatch& batch) {
      step.log("first_input", batch["inputs"].select(1, 0).mean());
      return (left(batch["inputs"]) - right(batch["inputs"]) - 1).square().mean();
    });
    step.minimize("right", [&](const NamedBatch& batch) -> ladon::train::Loss {
      const Tensor counted = batch["targets"].ne(0);
      const Tensor errors = (right(batch["inputs"]) * left(batch["inputs"])).squeeze(1) - batch["targets"];
      return {(errors.square() * counted).sum(), counted.sum().item<double>()};
    });
  }

  Linear left = register_module("left", Linear(3, 1));
  Linear right = register_module("right", Linear(3, 1));
};

// Makes the mistake that its argument names.
struct Careless : torch::nn::Module {
  explicit Careless(std::string name) : mistake(std::move(name)) {
    if (mistake == "size") torch::zeros({-1});
    if (mistake == "double") layer->to(torch::kDouble);
  }

  void step(StepContext& step) {
    if (mistake == "idle") return;
    step.minimize(mistake == "optimizer" ? "other" : "", [&](const NamedBatch& batch) -> Tensor {
      if (mistake == "peek") {
        const torch::NoGradGuard no_grad;
        step.log("bytes", static_cast<double>(layer(batch["inputs"]).element_size()));
      }
      Tensor outputs = layer(batch[mistake == "name" ? "input" : "inputs"]);
      if (mistake == "log") step.log("lr", 1.0);
      if (mistake == "shape") step.score(outputs, batch["targets"].to(torch::kFloat));
      if (mistake == "late" && step.number() == 7) return outputs.mm(outputs);
      if (mistake == "root") return (outputs * 0).sum().sqrt();
      if (mistake == "vector") return outputs;
      return (mistake == "detach" ? outputs.detach() : outputs).square().mean();
    });
  }

  std::string mistake;
  Linear layer = register_module("layer", Linear(3, 2));
};

// One output, in a column, for targets in a row.
struct Line : torch::nn::Module {
  Tensor forward(const Tensor& rows) { return layer(rows); }

  Linear layer = register_module("layer", Linear(3, 1));
};

// A chain of one layer, which makes the mistake that its argument names.
struct Wrapped : ladon::train::Model {
  explicit Wrapped(std::string name) : mistake(std::move(name)) {}

  std::vector<ladon::train::Layer> layers(const ladon::train::DataInfo&) override {
    const auto forward = [this](const Tensor& rows, std::span<const Tensor> weights, bool) {
      if (mistake == "shape") return rows.mm(rows);
      return rows.sum(1, /*keepdim=*/true) * (mistake == "own" ? own : weights[0]);
    };
    return {{{{"used", {1}}, {"spare", {1}}}, forward}};
  }
  Tensors initial_weights() const override { return {{"used", torch::ones({1})}, {"spare", torch::ones({1})}}; }

  std::string mistake;
  Tensor own = torch::ones({1}).requires_grad_();
};

struct Rows {
  struct Options {
    std::size_t count = 0;
    std::size_t first = 0;
    double noise = 0;
    bool has_classes = true;
    std::optional<std::size_t> broken;
  };

  explicit Rows(const Options& given) : options(given) {}

  Tensors get(std::size_t index) const {
    if (index == options.broken) throw std::runtime_error("the file is gone");
    const auto x = static_cast<double>(index + options.first);
    const Tensor inputs = torch::tensor({std::sin(x), std::cos(3 * x), std::sin(7 * x)}).to(torch::kFloat);
    const Tensor target = options.has_classes ? inputs.argmax() : inputs.sum().to(torch::kDouble);
    return {{"inputs", inputs + options.noise * torch::randn({3})}, {"targets", target}};
  }
  std::size_t size() const { return options.count; }

  Options options;
};

// Example i has i % 3 + 1 ones.
struct Ragged {
  static Tensors get(std::size_t index) {
    const Tensor ones = torch::ones({static_cast<std::int64_t>(index % 3) + 1});
    return {{"inputs", ones}, {"targets", ones.sum()}};
  }
  static std::size_t size() { return 30; }
};

struct Padded : Ragged {
  static Tensors collate(std::vector<Tensors> examples) {
    for (Tensors& each : examples) each["inputs"] = torch::pad(each["inputs"], {0, 3 - each["inputs"].size(0)});
    return ladon::train::stack_examples(examples);
  }
};

// The target is the sum of the inputs once they are doubled.
struct Halves : torch::data::datasets::Dataset<Halves> {
  torch::data::Example<> get(std::size_t) override {
    const Tensor inputs = torch::randn({3});
    return {inputs / 2, inputs.sum()};
  }
  std::optional<std::size_t> size() const override { return 40; }
};

auto doubled_halves() {
  return Halves().map(torch::data::transforms::TensorLambda<>([](const Tensor& inputs) { return 2 * inputs; }));
}

// Teaches the module to be sure of its own answers. The epochs differ in length.
struct OwnAnswers : ladon::train::RenewedDataset {
  Tensors renew(Trainer& trainer) override {
    const Tensor inputs = torch::randn({15 + 6 * (trainer.epoch() % 2), 3});
    return {{"inputs", inputs}, {"targets", trainer.module().as<Mixed>()->forward(inputs).argmax(1)}};
  }
};

// Logs each hook that it gets, and keeps a sum of random numbers as its state.
struct Witness : ladon::train::TrainingCallback {
  explicit Witness(std::int64_t step) : last_step(step) {}

  static void tell(const Trainer& trainer, const std::string& hook) {
    if (trainer.job().rank() == 0) ladon::log::info("<" + hook + " " + std::to_string(trainer.step()) + ">");
  }

  void on_train_start(Trainer& trainer) override { tell(trainer, "train"); }
  void on_train_end(Trainer& trainer) override {
    tell(trainer, "/train");
    trainer.log("epochs", static_cast<double>(trainer.epoch()));
  }
  void on_epoch_start(Trainer& trainer) override { tell(trainer, "epoch"); }
  void on_epoch_end(Trainer& trainer) override { tell(trainer, "/epoch"); }
  void on_step_start(Trainer& trainer) override { tell(trainer, "step"); }
  void on_step_end(Trainer& trainer) override {
    tell(trainer, "/step");
    sum += torch::rand({}) * trainer.metrics().at("loss");
    trainer.log("sum", sum.item<double>());
    const bool is_last_rank = trainer.job().rank() + 1 == trainer.job().group().size();
    if (is_last_rank && trainer.step() == last_step) trainer.stop("${enough}");
  }
  void on_validation_start(Trainer& trainer) override { tell(trainer, "validation"); }
  void on_validation_end(Trainer& trainer) override {
    tell(trainer, "/validation");
    trainer.log("nearness", -std::abs(static_cast<double>(trainer.step()) - 10));
  }
  void on_test_start(Trainer& trainer) override { tell(trainer, "test"); }
  void on_test_end(Trainer& trainer) override { tell(trainer, "/test"); }

  Tensors state() const override { return {{"sum", sum}}; }
  void restore(const Tensors& state) override { sum = state.at("sum"); }

  std::int64_t last_step;
  Tensor sum = torch::zeros({});
};

}  // namespace

LADON_DESCRIBE(Rows::Options, count, first, noise, has_classes, broken);

LADON_PLUGIN(registry) {
  using namespace ladon::train;
  using ladon::arg;
  add_module<Mixed>(registry, "modules.Mixed", arg<std::int64_t>("inputs", 3), arg("dropout", 0.0));
  add_module<Pair>(registry, "modules.Pair");
  add_module<Careless>(registry, "modules.Careless", arg<std::string>("mistake"));
  registry.add("modules.Line", [] { return make_network(std::make_shared<Line>()); });
  add_dataset<Rows>(registry, "modules.Rows");
  add_dataset<Ragged>(registry, "modules.Ragged");
  add_dataset<Padded>(registry, "modules.Padded");
  registry.add("modules.Mapped", [] { return make_dataset(doubled_halves()); });
  registry.add("modules.Stacked",
               [] { return make_dataset(doubled_halves().map(torch::data::transforms::Stack<>())); });
  registry.add<Model, Wrapped>("modules.Wrapped", arg<std::string>("mistake"));
  registry.add<RenewedDataset, OwnAnswers>("modules.OwnAnswers");
  registry.add<TrainingCallback, Witness>("modules.Witness", arg<std::int64_t>("last_step", -1));
}
