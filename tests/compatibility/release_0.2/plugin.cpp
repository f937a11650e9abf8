// A plugin written against release 0.2, with each kind of part that it lets a module's training have. It made the runs
// `module`, `stream` and `renewed` in stored/.

#include <torch/data/datasets/base.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/linear.h>

#include <ladon/train/torch_parts.h>

namespace release_0_2 {

namespace train = ladon::train;
using at::Tensor;
using ladon::Tensors;

struct NetImpl : torch::nn::Module {
  explicit NetImpl(int width)
      : trunk(register_module("trunk", torch::nn::Linear(torch::nn::LinearOptions(2, width).bias(false)))),
        norm(register_module("norm", torch::nn::BatchNorm1d(width))),
        head(register_module("head", torch::nn::Linear(width, 1))) {}

  Tensor forward(const Tensor& inputs) { return head(norm(trunk(inputs)).tanh()); }

  torch::nn::Linear trunk;
  torch::nn::BatchNorm1d norm;
  torch::nn::Linear head;
};
TORCH_MODULE(Net);

/// Takes turns between two optimisers, and then steps both.
struct Turns : NetImpl {
  using NetImpl::NetImpl;

  void step(train::StepContext& step) {
    const train::StepContext::LossFunction summed = [&](const train::NamedBatch& batch) {
      const Tensor outputs = forward(batch["inputs"]);
      step.measure("worst", outputs, batch.tensors.at("targets"));
      step.log("examples", static_cast<double>(batch.size));
      return train::Loss((outputs - batch["targets"]).square().sum(), static_cast<double>(batch.size));
    };
    step.minimize(step.is_training() && step.number() % 2 == 0 ? "body" : "head", summed);
    step.minimize([&](const train::NamedBatch& batch) {
      const Tensor outputs = forward(batch["inputs"]);
      step.log("spread", outputs.std());
      return step.score(outputs, batch["targets"]);
    });
  }
};

Tensors example_at(std::int64_t index) {
  const Tensor inputs = (torch::tensor({1.0F, 2.3F}) * index).sin();
  return {{"inputs", inputs}, {"targets", inputs.prod(0, /*keepdim=*/true)}};
}

struct Points : torch::data::datasets::Dataset<Points> {
  explicit Points(std::size_t points) : count(points) {}

  torch::data::Example<> get(std::size_t index) override {
    const Tensors example = example_at(static_cast<std::int64_t>(index));
    return {example.at("inputs"), example.at("targets")};
  }
  std::optional<std::size_t> size() const override { return count; }

  std::size_t count;
};

struct Numbered : train::Dataset {
  std::int64_t size() const override { return 16; }
  Tensors get(std::int64_t index) override { return example_at(1000 + index); }
  Tensors collate(const std::vector<Tensors>& examples) override { return train::stack_examples(examples); }
};
static_assert(train::Dataset::unknown_size > 0);

struct Stream : train::StreamedDataset {
  std::optional<Tensors> next() override { return place < 100 ? std::optional(example_at(place++)) : std::nullopt; }
  bool reset() override {
    place = 0;
    return true;
  }
  bool shard(int /*rank*/, int /*ranks*/) override { return false; }
  Tensors state() const override { return {{"place", torch::tensor(place)}}; }
  void restore(const Tensors& state) override { place = state.at("place").item<std::int64_t>(); }
  Tensors collate(const std::vector<Tensors>& examples) override { return train::stack_examples(examples); }

  std::int64_t place = 0;
};

struct Renewed : train::RenewedDataset {
  Tensors renew(train::Trainer& trainer) override {
    std::vector<Tensors> examples;
    for (std::int64_t i = 0; i < 3 * trainer.batch_size(); ++i) examples.push_back(example_at(i + trainer.epoch()));
    Tensors epoch = train::stack_examples(examples);
    epoch["targets"] += trainer.module().as<Net>()->forward(epoch["inputs"]) / 2;
    return epoch;
  }
};

struct WorstError : train::Metric {
  State measure(const Tensor& outputs, const Tensor& targets) const override {
    return {.sums = {{"count", torch::tensor(outputs.size(0))}}, .rows = {{"errors", (outputs - targets).abs()}}};
  }
  double compute(const State& state) const override {
    const Tensor& errors = state.rows.at("errors");
    return state.sums.at("count").item<std::int64_t>() == errors.size(0) ? errors.max().item<double>() : -1;
  }
};

/// Counts the ends of steps and of epochs, and stops the run at step 18.
struct Counter : train::TrainingCallback {
  void on_train_start(train::Trainer& /*trainer*/) override {}
  void on_train_end(train::Trainer& trainer) override {
    trainer.log("counted_steps", counts[0].item<double>());
    trainer.log("counted_epochs", counts[1].item<double>());
    trainer.log("planned_steps", static_cast<double>(trainer.total_steps()));
    trainer.log("weights", static_cast<double>(trainer.weights().size()));
    trainer.log("ranks", trainer.job().group().size());
  }
  void on_epoch_start(train::Trainer& /*trainer*/) override {}
  void on_epoch_end(train::Trainer& /*trainer*/) override { counts[1] += 1; }
  void on_step_start(train::Trainer& /*trainer*/) override {}
  void on_step_end(train::Trainer& trainer) override {
    if (trainer.metrics().contains("loss")) counts[0] += 1;
    if (trainer.step() == 18) trainer.stop("that is enough");
  }
  void on_validation_start(train::Trainer& /*trainer*/) override {}
  void on_validation_end(train::Trainer& /*trainer*/) override {}
  void on_test_start(train::Trainer& /*trainer*/) override {}
  void on_test_end(train::Trainer& /*trainer*/) override {}
  Tensors state() const override { return {{"counts", counts}}; }
  void restore(const Tensors& state) override { counts = state.at("counts").clone(); }

  Tensor counts = torch::zeros({2});
};

struct Network : train::Network {
  std::shared_ptr<torch::nn::Module> module() override { return net.ptr(); }
  Tensor forward(const Tensor& inputs) override { return net(inputs); }
  void step(train::StepContext& step) override { train::Network::step(step); }

  Net net{4};
};

}  // namespace release_0_2

LADON_PLUGIN(registry) {
  using namespace release_0_2;
  train::add_module<Net>(registry, "own.Net", ladon::arg("width", 4).min(1)).help("Two layers");
  train::add_module<Turns>(registry, "own.Turns", ladon::arg("width", 4));
  train::add_dataset<Points>(registry, "own.Points", ladon::arg<std::size_t>("count"));
  registry.add("own.made_net", [] { return train::make_network(Net(4).ptr()); });
  registry.add("own.made_points", [] { return train::make_dataset(Points(16)); });
  registry.add<train::Network, Network>("own.Network");
  registry.add<train::Dataset, Numbered>("own.Numbered");
  registry.add<train::StreamedDataset, Stream>("own.Stream");
  registry.add<train::RenewedDataset, Renewed>("own.Renewed");
  registry.add<train::Metric, WorstError>("own.WorstError");
  registry.add<train::TrainingCallback, Counter>("own.Counter");
}
