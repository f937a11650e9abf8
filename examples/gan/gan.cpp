// A GAN that learns a cloud of points. It has a step of its own, two optimisers, a metric, and averaged weights.

#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>

#include <ladon/train/torch_parts.h>

using ladon::train::NamedBatch;

torch::nn::Sequential perceptron(int inputs, int width, int outputs) {
  return torch::nn::Sequential(torch::nn::Linear(inputs, width), torch::nn::LeakyReLU(),
                               torch::nn::Linear(width, width), torch::nn::LeakyReLU(),
                               torch::nn::Linear(width, outputs));
}

struct Gan : torch::nn::Module {
  Gan(int noise, int width)
      : noise_size(noise),
        generator(register_module("generator", perceptron(noise, width, 2))),
        discriminator(register_module("discriminator", perceptron(2, width, 1))) {}

  torch::Tensor fakes_like(const torch::Tensor& points) {
    return generator->forward(torch::randn({points.size(0), noise_size}, points.options()));
  }

  void step(ladon::train::StepContext& step) {
    step.minimize("discriminator", [&](const NamedBatch& batch) {
      const torch::Tensor on_real = discriminator->forward(batch["inputs"]);
      const torch::Tensor on_fake = discriminator->forward(fakes_like(batch["inputs"]).detach());
      step.log("fooled", on_fake.gt(0).to(torch::kFloat).mean());
      return torch::softplus(-on_real).mean() + torch::softplus(on_fake).mean();
    });
    step.minimize("generator", [&](const NamedBatch& batch) {
      const torch::Tensor fakes = fakes_like(batch["inputs"]);
      step.measure(fakes, batch["inputs"]);
      return torch::softplus(-discriminator->forward(fakes)).mean();
    });
  }

  int noise_size;
  torch::nn::Sequential generator;
  torch::nn::Sequential discriminator;
};

// Normal points around (2, -1).
struct Cloud {
  torch::Tensor get(std::size_t) const { return torch::tensor({2.0, -1.0}) + 0.5 * torch::randn({2}); }
  std::size_t size() const { return count; }

  std::size_t count;
};

// How far the fakes' means and deviations are from those of the real points.
struct Distance : ladon::train::Metric {
  State measure(const torch::Tensor& fakes, const torch::Tensor& points) const override {
    return {.rows = {{"fakes", fakes}, {"points", points}}};
  }
  double compute(const State& state) const override {
    const auto moments = [&](const char* name) {
      return torch::cat({state.rows.at(name).mean(0), state.rows.at(name).std(0, /*unbiased=*/true)});
    };
    return torch::dist(moments("fakes"), moments("points")).item<double>();
  }
};

LADON_PLUGIN(registry) {
  ladon::train::add_module<Gan>(registry, "gan.Gan", ladon::arg("noise", 4).min(1), ladon::arg("width", 32).min(1));
  ladon::train::add_dataset<Cloud>(registry, "gan.Cloud", ladon::arg<std::size_t>("count"));
  registry.add<ladon::train::Metric, Distance>("gan.Distance");
}
