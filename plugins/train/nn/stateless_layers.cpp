// The layers of torch.nn that have no parameters, and Sequential, with Python's arguments and defaults.

#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <torch/nn/module.h>

#include <ladon/train/torch_parts.h>

#include "plugins/train/nn/layer.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

struct StatelessLayer final : torch::nn::Module {
  at::Tensor forward(const at::Tensor& inputs) const { return function(inputs, is_training()); }

  std::function<at::Tensor(const at::Tensor&, bool)> function;
};

// Libtorch's own Sequential needs each layer's class when it is compiled.
class LayerSequence final : public torch::nn::Module {
 public:
  struct Options {
    std::vector<std::shared_ptr<Network>> layers;
  };

  explicit LayerSequence(Options options) : Module("Sequential"), layers_(std::move(options.layers)) {
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      if (!layers_[i]) {
        throw ArgumentError("layers", fmt::format("layer {} is null", i), {"torch.nn.Identity does nothing"});
      }
      register_module(std::to_string(i), layers_[i]->module());
    }
  }

  at::Tensor forward(at::Tensor values) const {
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      try {
        values = layers_[i]->forward(values);
      } catch (c10::Error& error) {
        error.add_context(fmt::format("in layer {}, which got the shape {}", i, values.sizes().vec()));
        throw;
      }
    }
    return values;
  }

 private:
  std::vector<std::shared_ptr<Network>> layers_;
};

void describe(Fields& field, LayerSequence::Options& options) {
  field("layers", options.layers).alias("_args_").help("Each gets the output of the one before it").required();
}

// Each of these structs has a layer's arguments, and its forward as operator().

void describe_inplace(Fields& field) { field.idle("inplace", "it only saves memory"); }

template <at::Tensor (*Function)(const at::Tensor&), bool TakesInplace>
struct PlainActivation {
  at::Tensor operator()(const at::Tensor& inputs, bool) const { return Function(inputs); }
};

template <at::Tensor (*Function)(const at::Tensor&), bool TakesInplace>
void describe([[maybe_unused]] Fields& field, PlainActivation<Function, TakesInplace>&) {
  if constexpr (TakesInplace) describe_inplace(field);
}

at::Tensor unchanged(const at::Tensor& inputs) { return inputs; }

struct LeakyReluLayer {
  at::Tensor operator()(const at::Tensor& inputs, bool) const { return at::leaky_relu(inputs, slope); }
  double slope = 0.01;
};

void describe(Fields& field, LeakyReluLayer& layer) {
  field("negative_slope", layer.slope).help("The slope below zero");
  describe_inplace(field);
}

struct EluLayer {
  at::Tensor operator()(const at::Tensor& inputs, bool) const { return at::elu(inputs, alpha); }
  double alpha = 1;
};

void describe(Fields& field, EluLayer& layer) {
  field("alpha", layer.alpha).help("How far below zero the output can fall");
  describe_inplace(field);
}

struct GeluLayer {
  at::Tensor operator()(const at::Tensor& inputs, bool) const { return at::gelu(inputs, approximate); }
  std::string approximate = "none";
};

void describe(Fields& field, GeluLayer& layer) {
  field("approximate", layer.approximate).help("The formula").choices({"none", "tanh"});
}

struct SoftplusLayer {
  at::Tensor operator()(const at::Tensor& inputs, bool) const { return at::softplus(inputs, beta, threshold); }
  double beta = 1;
  double threshold = 20;
};

void describe(Fields& field, SoftplusLayer& layer) {
  field("beta", layer.beta).help("How sharp the bend is").above(0);
  field("threshold", layer.threshold).help("Above this, the output is the input");
}

template <bool IsLogarithmic>
struct SoftmaxLayer {
  at::Tensor operator()(const at::Tensor& inputs, bool) const {
    return IsLogarithmic ? inputs.log_softmax(dimension) : inputs.softmax(dimension);
  }
  std::int64_t dimension = -1;
};

template <bool IsLogarithmic>
void describe(Fields& field, SoftmaxLayer<IsLogarithmic>& layer) {
  field("dim", layer.dimension).help("The dimension along which the probabilities sum to 1").required();
}

template <at::Tensor (*Function)(const at::Tensor&, double, bool)>
struct DropoutLayer {
  at::Tensor operator()(const at::Tensor& inputs, bool is_training) const {
    return Function(inputs, share, is_training);
  }
  double share = 0.5;
};

template <at::Tensor (*Function)(const at::Tensor&, double, bool)>
void describe(Fields& field, DropoutLayer<Function>& layer) {
  field("p", layer.share).help("The share that training zeroes").min(0).max(1);
  describe_inplace(field);
}

struct FlattenLayer {
  at::Tensor operator()(const at::Tensor& inputs, bool) const { return inputs.flatten(first, last); }
  std::int64_t first = 1;
  std::int64_t last = -1;
};

void describe(Fields& field, FlattenLayer& layer) {
  field("start_dim", layer.first).help("The first of the dimensions that become one");
  field("end_dim", layer.last).help("The last of them");
}

struct UnflattenLayer {
  at::Tensor operator()(const at::Tensor& inputs, bool) const { return inputs.unflatten(dimension, sizes); }
  std::int64_t dimension = 1;
  std::vector<std::int64_t> sizes;
};

void describe(Fields& field, UnflattenLayer& layer) {
  field("dim", layer.dimension).help("The dimension that becomes several").required();
  field("unflattened_size", layer.sizes).help("Their sizes, of which one may be -1").required().min(-1);
}

template <std::size_t D>
struct PoolingWindow {
  auto strides() const { return each_of<D>(stride.value_or(size)); }

  Extent<D> size;
  std::optional<Extent<D>> stride;
  Extent<D> padding;
  bool rounds_up = false;
};

template <std::size_t D>
void describe_window(Fields& field, PoolingWindow<D>& window) {
  field("kernel_size", window.size).help("The size of the window").required().min(1);
  field("stride", window.stride).help("How far the window moves; null: by its size").min(1);
  field("padding", window.padding).help("Added on each side").min(0);
}

template <std::size_t D>
struct MaxPoolLayer : PoolingWindow<D> {
  at::Tensor operator()(const at::Tensor& inputs, bool) const {
    const auto pool = D == 1 ? at::max_pool1d : at::max_pool2d;
    return pool(inputs, each_of<D>(this->size), this->strides(), each_of<D>(this->padding), each_of<D>(dilation),
                this->rounds_up);
  }
  Extent<D> dilation = 1;
};

template <std::size_t D>
void describe(Fields& field, MaxPoolLayer<D>& layer) {
  describe_window(field, layer);
  field("dilation", layer.dilation).help("The distance between the window's elements").min(1);
  field.only("return_indices", {false}, "a layer gives one tensor");
  field("ceil_mode", layer.rounds_up).help("Keep a last window that is incomplete");
}

template <std::size_t D>
struct AvgPoolLayer : PoolingWindow<D> {
  at::Tensor operator()(const at::Tensor& inputs, bool) const {
    const auto sizes = each_of<D>(this->size);
    const auto paddings = each_of<D>(this->padding);
    return D == 1 ? at::avg_pool1d(inputs, sizes, this->strides(), paddings, this->rounds_up, counts_padding)
                  : at::avg_pool2d(inputs, sizes, this->strides(), paddings, this->rounds_up, counts_padding, divisor);
  }
  bool counts_padding = true;
  std::optional<std::int64_t> divisor;
};

template <std::size_t D>
void describe(Fields& field, AvgPoolLayer<D>& layer) {
  describe_window(field, layer);
  field("ceil_mode", layer.rounds_up).help("Keep a last window that is incomplete");
  field("count_include_pad", layer.counts_padding).help("Count the padding's zeros in the mean");
  if constexpr (D == 2) field("divisor_override", layer.divisor).help("Divides the sum; null: the count").min(1);
}

template <std::size_t D>
struct AdaptiveAvgPoolLayer {
  at::Tensor operator()(const at::Tensor& inputs, bool) const {
    const auto sizes = each_of<D>(size);
    return D == 1 ? at::adaptive_avg_pool1d(inputs, sizes) : at::adaptive_avg_pool2d(inputs, sizes);
  }
  Extent<D> size;
};

template <std::size_t D>
void describe(Fields& field, AdaptiveAvgPoolLayer<D>& layer) {
  field("output_size", layer.size).help("The size of the output, whatever the input's").required().min(1);
}

template <class Forward>
void add_stateless(Registry& registry, const std::string& name, const std::string& help) {
  registry.add("torch.nn." + name, [](const Forward& forward) { return stateless_layer(forward); }).help(help);
}

}  // namespace

std::shared_ptr<Network> stateless_layer(std::function<at::Tensor(const at::Tensor&, bool is_training)> forward) {
  auto module = std::make_shared<StatelessLayer>();
  module->function = std::move(forward);
  return make_network(std::move(module));
}

void add_stateless_layers(Registry& registry) {
  add_module<LayerSequence>(registry, "torch.nn.Sequential").help("A network of layers that follow each other");
  add_stateless<PlainActivation<unchanged, false>>(registry, "Identity", "Gives its input");
  add_stateless<PlainActivation<at::relu, true>>(registry, "ReLU", "The activation max(x, 0)");
  add_stateless<PlainActivation<at::silu, true>>(registry, "SiLU", "The activation x * sigmoid(x)");
  add_stateless<PlainActivation<at::sigmoid, false>>(registry, "Sigmoid", "An activation between 0 and 1");
  add_stateless<PlainActivation<at::tanh, false>>(registry, "Tanh", "An activation between -1 and 1");
  add_stateless<LeakyReluLayer>(registry, "LeakyReLU", "A ReLU with a small slope below zero");
  add_stateless<EluLayer>(registry, "ELU", "A ReLU that is exponential below zero");
  add_stateless<GeluLayer>(registry, "GELU", "The Gaussian error linear unit");
  add_stateless<SoftplusLayer>(registry, "Softplus", "A smooth ReLU that stays above zero");
  add_stateless<SoftmaxLayer<false>>(registry, "Softmax", "Turns scores into probabilities");
  add_stateless<SoftmaxLayer<true>>(registry, "LogSoftmax", "Turns scores into the logarithms of probabilities");
  add_stateless<DropoutLayer<at::dropout>>(registry, "Dropout", "Zeroes random values in training");
  add_stateless<DropoutLayer<at::feature_dropout>>(registry, "Dropout2d", "Zeroes random channels in training");
  add_stateless<FlattenLayer>(registry, "Flatten", "Joins dimensions into one");
  add_stateless<UnflattenLayer>(registry, "Unflatten", "Divides a dimension into several");
  add_stateless<MaxPoolLayer<1>>(registry, "MaxPool1d", "The maximum of each window of a sequence");
  add_stateless<MaxPoolLayer<2>>(registry, "MaxPool2d", "The maximum of each window of an image");
  add_stateless<AvgPoolLayer<1>>(registry, "AvgPool1d", "The mean of each window of a sequence");
  add_stateless<AvgPoolLayer<2>>(registry, "AvgPool2d", "The mean of each window of an image");
  add_stateless<AdaptiveAvgPoolLayer<1>>(registry, "AdaptiveAvgPool1d", "Averages a sequence down to a given length");
  add_stateless<AdaptiveAvgPoolLayer<2>>(registry, "AdaptiveAvgPool2d", "Averages an image down to a given size");
}

}  // namespace ladon::train
