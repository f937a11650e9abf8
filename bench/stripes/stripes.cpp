// A small convolutional network, and pictures that are drawn as they are asked for. peers/module_peer.py has their
// twins.

#include <torch/data/example.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/linear.h>

#include <ladon/train/torch_parts.h>

namespace {

namespace nn = torch::nn;

struct Classifier : nn::Module {
  explicit Classifier(double dropout) : drop(register_module("drop", nn::Dropout(dropout))) {}

  torch::Tensor forward(const torch::Tensor& pictures) {
    const torch::Tensor features = norm(conv(pictures)).relu();
    return head(drop(features.mean({2, 3})));
  }

  nn::Conv2d conv = register_module("conv", nn::Conv2d(1, 8, 3));
  nn::BatchNorm2d norm = register_module("norm", nn::BatchNorm2d(8));
  nn::Dropout drop;
  nn::Linear head = register_module("head", nn::Linear(8, 2));
};

// Every third picture has its stripes upright, so the two ranks' halves of a batch differ even without noise.
struct Stripes {
  explicit Stripes(double deviation) : noise(deviation) {}

  torch::data::Example<> get(std::size_t index) const {
    const std::int64_t is_upright = index % 3 == 0 ? 1 : 0;
    const torch::Tensor level = (torch::arange(8) % 2).view({8, 1}).expand({8, 8});
    return {(is_upright == 1 ? level.t() : level) + 5 + torch::randn({1, 8, 8}) * noise, torch::tensor(is_upright)};
  }
  static std::size_t size() { return 512; }

  double noise;
};

}  // namespace

LADON_PLUGIN(registry) {
  ladon::train::add_module<Classifier>(registry, "stripes.Classifier", ladon::arg<double>("dropout"));
  ladon::train::add_dataset<Stripes>(registry, "stripes.Stripes", ladon::arg<double>("noise"));
}
