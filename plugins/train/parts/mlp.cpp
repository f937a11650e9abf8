#include <cmath>

#include <ATen/ops/dropout.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/linear.h>
#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/train/model.h>

#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

enum class Activation : std::uint8_t { relu, gelu, tanh };

void describe(Choices<Activation>& choice) {
  choice("relu", Activation::relu);
  choice("gelu", Activation::gelu);
  choice("tanh", Activation::tanh);
}

at::Tensor activate(const at::Tensor& values, Activation activation) {
  if (activation == Activation::relu) return values.relu();
  return activation == Activation::gelu ? at::gelu(values) : values.tanh();
}

class Mlp final : public Model {
 public:
  struct Options {
    std::vector<std::int64_t> hidden_sizes{64, 64};
    Activation activation = Activation::relu;
    double dropout = 0;
  };

  explicit Mlp(Options options) : options_(std::move(options)) {}

  std::vector<Layer> layers(const DataInfo& data) override {
    if (data.task == Task::next_token) {
      throw Error(Diagnostic{.message = "an MLP learns from rows of numbers, and this data is tokens",
                             .notes = {"choose network=llama, network=gpt2 or network=pretrained"}});
    }
    std::vector<std::int64_t> sizes = options_.hidden_sizes;
    sizes.insert(sizes.begin(), data.inputs);
    sizes.push_back(data.outputs);
    for (std::size_t i = 1; i < sizes.size(); ++i) {
      const auto forward = [this, is_last = i + 1 == sizes.size()](const at::Tensor& input,
                                                                   std::span<const at::Tensor> weights, bool training) {
        const at::Tensor sums = at::linear(input, weights[0], weights[1]);
        return is_last ? sums : at::dropout(activate(sums, options_.activation), options_.dropout, training);
      };
      Layer& layer = layers_.emplace_back();
      layer.weights.push_back({fmt::format("layers.{}.weight", i - 1), {sizes[i], sizes[i - 1]}});
      layer.weights.push_back({fmt::format("layers.{}.bias", i - 1), {sizes[i]}});
      layer.forward = forward;
    }
    return layers_;
  }

  // The distribution of torch.nn.Linear.
  Tensors initial_weights() const override {
    Tensors weights;
    for (const Layer& layer : layers_) {
      const double bound = 1 / std::sqrt(static_cast<double>(layer.weights[0].shape[1]));
      for (const auto& [name, shape] : layer.weights) weights[name] = at::empty(shape).uniform_(-bound, bound);
    }
    return weights;
  }

  std::map<std::string, std::string> files() const override {
    return {{"mlp.json", to_json(Map{{"activation", Codec<Activation>::write(options_.activation)}})}};
  }

 private:
  Options options_;
  std::vector<Layer> layers_;
};

void describe(Fields& field, Mlp::Options& options) {
  field("hidden_sizes", options.hidden_sizes).help("The width of each hidden layer; []: a linear model").min(1);
  field("activation", options.activation).help("What follows each hidden layer");
  field("dropout", options.dropout).help("The share of hidden values that training zeroes").min(0).below(1);
}

}  // namespace

void add_mlp(Registry& registry) {
  registry.add<Model, Mlp>("ladon.train.Mlp").help("A multilayer perceptron; the data sets its inputs and outputs");
}

}  // namespace ladon::train
