#include <torch/torch.h>

#include <ladon/train/torch_parts.h>

struct Net : torch::nn::Module {
  explicit Net(int width)
      : hidden(register_module("hidden", torch::nn::Linear(2, width))),
        norm(register_module("norm", torch::nn::BatchNorm1d(width))),
        head(register_module("head", torch::nn::Linear(width, 2))) {}

  torch::Tensor forward(const torch::Tensor& points) { return head(norm(hidden(points)).relu()); }

  torch::nn::Linear hidden;
  torch::nn::BatchNorm1d norm;
  torch::nn::Linear head;
};

// Noisy points on the two arms of a spiral. The class is the arm.
struct Spirals : torch::data::Dataset<Spirals> {
  explicit Spirals(std::size_t points) : count(points) {}

  torch::data::Example<> get(std::size_t index) override {
    const auto arm = static_cast<std::int64_t>(index % 2);
    const torch::Tensor turn = 1 + 5 * torch::rand({1});
    return {(1 - 2 * arm) * turn * torch::cat({turn.cos(), turn.sin()}) + 0.2 * torch::randn({2}), torch::tensor(arm)};
  }
  std::optional<std::size_t> size() const override { return count; }

  std::size_t count;
};

LADON_PLUGIN(registry) {
  ladon::train::add_module<Net>(registry, "spirals.Net", ladon::arg("width", 64).min(1));
  ladon::train::add_dataset<Spirals>(registry, "spirals.Spirals", ladon::arg<std::size_t>("count"));
}
