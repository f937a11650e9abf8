// ResNet-18 (He et al., 2015) as an ordinary libtorch module. Its trunk has the names of timm and torchvision, so their
// weights fit it. The experiment freezes the trunk, and trains a new head to tell which way some stripes run.

#include <cmath>
#include <numbers>

#include <torch/data/datasets/base.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>

#include <ladon/train/torch_parts.h>

namespace {

namespace nn = torch::nn;

nn::Conv2d convolution(std::int64_t inputs, std::int64_t outputs, std::int64_t kernel, std::int64_t stride) {
  return nn::Conv2d(nn::Conv2dOptions(inputs, outputs, kernel).stride(stride).padding(kernel / 2).bias(false));
}

struct Block : nn::Module {
  Block(std::int64_t inputs, std::int64_t outputs, std::int64_t stride)
      : conv1(register_module("conv1", convolution(inputs, outputs, 3, stride))),
        bn1(register_module("bn1", nn::BatchNorm2d(outputs))),
        conv2(register_module("conv2", convolution(outputs, outputs, 3, 1))),
        bn2(register_module("bn2", nn::BatchNorm2d(outputs))) {
    if (stride == 1) return;
    downsample = register_module("downsample",
                                 nn::Sequential(convolution(inputs, outputs, 1, stride), nn::BatchNorm2d(outputs)));
  }

  torch::Tensor forward(const torch::Tensor& maps) {
    const torch::Tensor shortcut = downsample ? downsample->forward(maps) : maps;
    return (bn2(conv2(bn1(conv1(maps)).relu())) + shortcut).relu();
  }

  nn::Conv2d conv1;
  nn::BatchNorm2d bn1;
  nn::Conv2d conv2;
  nn::BatchNorm2d bn2;
  nn::Sequential downsample = nullptr;
};

struct Trunk : nn::Module {
  static constexpr std::int64_t features = 512;

  Trunk()
      : conv1(register_module("conv1", convolution(3, 64, 7, 2))), bn1(register_module("bn1", nn::BatchNorm2d(64))) {
    for (std::int64_t inputs = 64, width = 64; width <= features; inputs = width, width *= 2) {
      const nn::Sequential layer(Block(inputs, width, width / inputs), Block(width, width, 1));
      layers.emplace_back(register_module("layer" + std::to_string(layers.size() + 1), layer));
    }
  }

  torch::Tensor forward(const torch::Tensor& images) {
    torch::Tensor maps = torch::max_pool2d(bn1(conv1(images)).relu(), /*kernel_size=*/3, /*stride=*/2, /*padding=*/1);
    for (nn::Sequential& layer : layers) maps = layer->forward(maps);
    return maps.mean({2, 3});
  }

  nn::Conv2d conv1;
  nn::BatchNorm2d bn1;
  std::vector<nn::Sequential> layers;
};

// As in timm, a network of no classes has no head, and gives the features.
struct ResNet18 : nn::Module {
  explicit ResNet18(int classes) : trunk(register_module("trunk", std::make_shared<Trunk>())) {
    if (classes > 0) head = register_module("head", nn::Linear(Trunk::features, classes));
  }

  torch::Tensor forward(const torch::Tensor& images) {
    const torch::Tensor features = trunk->forward(images);
    return head ? head(features) : features;
  }

  std::shared_ptr<Trunk> trunk;
  nn::Linear head = nullptr;
};

// Noisy stripes of any width and colour, in the range of normalised photographs. The class is one of four directions.
struct Stripes : torch::data::datasets::Dataset<Stripes> {
  Stripes(std::size_t images, std::int64_t pixels) : count(images), side(pixels) {}

  torch::data::Example<> get(std::size_t index) override {
    const auto direction = static_cast<std::int64_t>(index % 4);
    const double angle = static_cast<double>(direction) * std::numbers::pi / 4;
    const torch::Tensor places = torch::arange(side);
    const torch::Tensor across = std::cos(angle) * places + std::sin(angle) * places.unsqueeze(1);
    const torch::Tensor wave = torch::sin(across * (0.4 + 0.6 * torch::rand({1})) + 6.3 * torch::rand({1}));
    return {wave * (0.5 + torch::rand({3, 1, 1})) + 0.3 * torch::randn({3, side, side}), torch::tensor(direction)};
  }
  std::optional<std::size_t> size() const override { return count; }

  std::size_t count;
  std::int64_t side;
};

}  // namespace

LADON_PLUGIN(registry) {
  ladon::train::add_module<ResNet18>(registry, "resnet.ResNet18", ladon::arg("classes", 4).min(0));
  ladon::train::add_dataset<Stripes>(registry, "resnet.Stripes", ladon::arg<std::size_t>("count"),
                                     ladon::arg<std::int64_t>("side", 32).min(1));
}
