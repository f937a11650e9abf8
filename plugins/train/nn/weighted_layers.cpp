// The layers of torch.nn that have parameters, with Python's arguments and defaults. Each is libtorch's own module.

#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>

#include <ladon/train/torch_parts.h>

#include "plugins/train/nn/layer.h"
#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

namespace nn = torch::nn;

// Each of these structs has a layer's arguments, and gives them as libtorch's options.

struct LinearArguments {
  nn::LinearOptions options() const { return nn::LinearOptions(inputs, outputs).bias(has_bias); }

  std::int64_t inputs = 1;
  std::int64_t outputs = 1;
  bool has_bias = true;
};

void describe(Fields& field, LinearArguments& layer) {
  field("in_features", layer.inputs).help("The size of the input's last dimension").required().min(1);
  field("out_features", layer.outputs).help("The size of the output's").required().min(1);
  field("bias", layer.has_bias).help("Add a learned number to each output");
  describe_placement(field);
}

template <std::size_t D>
struct ConvolutionArguments {
  template <class Options>
  Options shared_options() const {
    return Options(inputs, outputs, each_of<D>(size))
        .stride(each_of<D>(stride))
        .dilation(each_of<D>(dilation))
        .groups(groups)
        .bias(has_bias);
  }

  std::int64_t inputs = 1;
  std::int64_t outputs = 1;
  Extent<D> size;
  Extent<D> stride = 1;
  Extent<D> dilation = 1;
  std::int64_t groups = 1;
  bool has_bias = true;
};

template <std::size_t D>
void describe_kernel(Fields& field, ConvolutionArguments<D>& layer) {
  field("in_channels", layer.inputs).help("The size of the input's second dimension").required().min(1);
  field("out_channels", layer.outputs).help("The size of the output's").required().min(1);
  field("kernel_size", layer.size).help("The size of the window").required().min(1);
  field("stride", layer.stride).help("How far the window moves").min(1);
}

template <std::size_t D>
struct ConvArguments : ConvolutionArguments<D> {
  nn::ConvOptions<D> options() const {
    auto options = this->template shared_options<nn::ConvOptions<D>>();
    if (const auto* size = std::get_if<0>(&padding)) options.padding(torch::ExpandingArray<D>(*size));
    if (const auto* sizes = std::get_if<1>(&padding)) options.padding(torch::ExpandingArray<D>(*sizes));
    if (const auto* word = std::get_if<2>(&padding); word != nullptr && *word != "valid") {
      if (*word != "same")
        throw ArgumentError("padding", fmt::format("expected same, valid or sizes, found '{}'", *word));
      options.padding(torch::kSame);
    }
    if (padding_mode == "reflect") options.padding_mode(torch::kReflect);
    if (padding_mode == "replicate") options.padding_mode(torch::kReplicate);
    if (padding_mode == "circular") options.padding_mode(torch::kCircular);
    return options;
  }

  std::variant<std::int64_t, std::array<std::int64_t, D>, std::string> padding;
  std::string padding_mode = "zeros";
};

template <std::size_t D>
void describe(Fields& field, ConvArguments<D>& layer) {
  describe_kernel(field, layer);
  field("padding", layer.padding).help("Added on each side; same keeps the input's size, and valid is 0").min(0);
  field("dilation", layer.dilation).help("The distance between the window's elements").min(1);
  field("groups", layer.groups).help("Blocks of channels that are not connected to each other").min(1);
  field("bias", layer.has_bias).help("Add a learned number to each output channel");
  field("padding_mode", layer.padding_mode)
      .help("What the padding holds")
      .choices({"zeros", "reflect", "replicate", "circular"});
  describe_placement(field);
}

template <std::size_t D>
struct ConvTransposeArguments : ConvolutionArguments<D> {
  nn::ConvTransposeOptions<D> options() const {
    return this->template shared_options<nn::ConvTransposeOptions<D>>()
        .padding(each_of<D>(padding))
        .output_padding(each_of<D>(output_padding));
  }

  Extent<D> padding;
  Extent<D> output_padding;
};

template <std::size_t D>
void describe(Fields& field, ConvTransposeArguments<D>& layer) {
  describe_kernel(field, layer);
  field("padding", layer.padding).help("Removed from each side of the output").min(0);
  field("output_padding", layer.output_padding).help("Added on one side of the output").min(0);
  field("groups", layer.groups).help("Blocks of channels that are not connected to each other").min(1);
  field("bias", layer.has_bias).help("Add a learned number to each output channel");
  field("dilation", layer.dilation).help("The distance between the window's elements").min(1);
  field.only("padding_mode", {"zeros"}, "PyTorch has no other for this layer");
  describe_placement(field);
}

struct NormArguments {
  double epsilon = 1e-5;
  bool is_affine = true;
};

void describe_bias_of_norm(Fields& field) {
  field.only("bias", {true}, "libtorch's norms learn a scale only together with a bias");
}

struct BatchNormArguments : NormArguments {
  nn::BatchNormOptions options() const {
    return nn::BatchNormOptions(channels).eps(epsilon).momentum(momentum).affine(is_affine).track_running_stats(tracks);
  }

  std::int64_t channels = 1;
  std::optional<double> momentum = 0.1;
  bool tracks = true;
};

void describe(Fields& field, BatchNormArguments& layer) {
  field("num_features", layer.channels).help("The size of the input's second dimension").required().min(1);
  field("eps", layer.epsilon).help("Added to the variance").above(0);
  field("momentum", layer.momentum).help("A batch's share of the running statistics; null: equal shares").min(0).max(1);
  field("affine", layer.is_affine).help("Learn a scale and a bias");
  field("track_running_stats", layer.tracks).help("Evaluate with running statistics, and not with the batch's");
  describe_placement(field);
  describe_bias_of_norm(field);
}

struct LayerNormArguments : NormArguments {
  nn::LayerNormOptions options() const {
    const auto* size = std::get_if<0>(&shape);
    return nn::LayerNormOptions(size != nullptr ? std::vector{*size} : std::get<1>(shape))
        .eps(epsilon)
        .elementwise_affine(is_affine);
  }

  std::variant<std::int64_t, std::vector<std::int64_t>> shape;
};

void describe(Fields& field, LayerNormArguments& layer) {
  field("normalized_shape", layer.shape).help("The sizes of the input's last dimensions").required().min(1);
  field("eps", layer.epsilon).help("Added to the variance").min(0);
  field("elementwise_affine", layer.is_affine).help("Learn a scale and a bias");
  describe_bias_of_norm(field);
  describe_placement(field);
}

struct GroupNormArguments : NormArguments {
  nn::GroupNormOptions options() const {
    if (channels % groups != 0) throw ArgumentError("num_groups", "must divide num_channels");
    return nn::GroupNormOptions(groups, channels).eps(epsilon).affine(is_affine);
  }

  std::int64_t groups = 1;
  std::int64_t channels = 1;
};

void describe(Fields& field, GroupNormArguments& layer) {
  field("num_groups", layer.groups).help("Blocks of channels that are each normalised").required().min(1);
  field("num_channels", layer.channels).help("The size of the input's second dimension").required().min(1);
  field("eps", layer.epsilon).help("Added to the variance").min(0);
  field("affine", layer.is_affine).help("Learn a scale and a bias");
  describe_placement(field);
  describe_bias_of_norm(field);
}

struct EmbeddingArguments {
  nn::EmbeddingOptions options() const { return nn::EmbeddingOptions(rows, size).padding_idx(padding); }

  std::int64_t rows = 1;
  std::int64_t size = 1;
  std::optional<std::int64_t> padding;
};

void describe(Fields& field, EmbeddingArguments& layer) {
  field("num_embeddings", layer.rows).help("The size of the vocabulary").required().min(1);
  field("embedding_dim", layer.size).help("The size of each vector").required().min(1);
  field("padding_idx", layer.padding).help("The index whose vector is zero, and is not trained");
  field.only("max_norm", {nullptr}, "it would change the weights of each rank in another way");
  field.only("norm_type", {2.0}, "it serves only max_norm");
  field.only("scale_grad_by_freq", {false}, "the gradient would depend on how the batch is divided");
  field.only("sparse", {false}, "the optimisers take dense gradients");
  describe_placement(field);
}

template <class Module, class LayerArguments>
void add_weighted(Registry& registry, const std::string& name, const std::string& help) {
  const auto build = [](const LayerArguments& arguments) {
    try {
      return make_network(std::make_shared<Module>(arguments.options()));
    } catch (const c10::Error& error) {
      throw Error(error.what_without_backtrace());
    }
  };
  registry.add("torch.nn." + name, build).help(help);
}

}  // namespace

void add_weighted_layers(Registry& registry) {
  add_weighted<nn::LinearImpl, LinearArguments>(registry, "Linear", "Multiplies by a matrix, and adds a bias");
  add_weighted<nn::Conv1dImpl, ConvArguments<1>>(registry, "Conv1d", "A convolution over a sequence");
  add_weighted<nn::Conv2dImpl, ConvArguments<2>>(registry, "Conv2d", "A convolution over an image");
  add_weighted<nn::ConvTranspose2dImpl, ConvTransposeArguments<2>>(registry, "ConvTranspose2d",
                                                                   "A convolution that enlarges an image");
  add_weighted<nn::BatchNorm1dImpl, BatchNormArguments>(registry, "BatchNorm1d",
                                                        "Normalises each feature over the batch");
  add_weighted<nn::BatchNorm2dImpl, BatchNormArguments>(registry, "BatchNorm2d",
                                                        "Normalises each channel of images over the batch");
  add_weighted<nn::LayerNormImpl, LayerNormArguments>(registry, "LayerNorm", "Normalises the last dimensions");
  add_weighted<nn::GroupNormImpl, GroupNormArguments>(registry, "GroupNorm", "Normalises blocks of channels");
  add_weighted<nn::EmbeddingImpl, EmbeddingArguments>(registry, "Embedding", "A learned vector for each index");
}

}  // namespace ladon::train
