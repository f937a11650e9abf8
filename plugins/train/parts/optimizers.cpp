// The rules of torch.optim, through libtorch's fused kernels: one call updates all weights, in one pass over each.

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/zeros_like.h>

#include <ladon/train/optimizer.h>

#include "plugins/train/targets.h"

namespace ladon::train {
namespace {

using Parameters = std::span<const Optimizer::Parameter>;

struct Decay {
  double rate = 0;
  bool applies_to_vectors = true;
};

void describe(Fields& field, Decay& decay) {
  field("weight_decay", decay.rate).help("How strongly weights are drawn to zero").min(0);
  field("decay_vectors", decay.applies_to_vectors).help("False spares biases and the scales of norms");
}

// The arguments of one call of a kernel.
struct KernelArguments {
  double decay = 0;
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> gradients;
  std::map<std::string, std::vector<at::Tensor>> state;
};

std::vector<KernelArguments> group_by_decay(Parameters parameters, const Decay& decay) {
  std::vector<KernelArguments> groups(2);
  groups[0].decay = decay.rate;
  for (const Optimizer::Parameter& parameter : parameters) {
    KernelArguments& group = groups[decay.applies_to_vectors || parameter.weight.dim() > 1 ? 0 : 1];
    group.weights.push_back(parameter.weight);
    group.gradients.push_back(parameter.gradient);
    for (const auto& [name, tensor] : parameter.state) group.state[name].push_back(tensor);
  }
  std::erase_if(groups, [](const KernelArguments& group) { return group.weights.empty(); });
  return groups;
}

class Sgd final : public Optimizer {
 public:
  struct Options {
    double rate = 0.01;
    double momentum = 0;
    bool nesterov = false;
    Decay decay;
  };

  explicit Sgd(const Options& options) : options_(options) {}

  double learning_rate() const override { return options_.rate; }

  Tensors initial_state(const at::Tensor& weight) const override {
    return options_.momentum > 0 ? Tensors{{"momentum_buffer", at::zeros_like(weight)}} : Tensors();
  }

  void update(Parameters parameters, std::int64_t, double rate) const override {
    for (KernelArguments& group : group_by_decay(parameters, options_.decay)) {
      // Without dampening, a buffer of zeros makes the first step like any other.
      at::_fused_sgd_(group.weights, group.gradients, group.state["momentum_buffer"], group.decay, options_.momentum,
                      rate, /*dampening=*/0, options_.nesterov, /*maximize=*/false, /*is_first_step=*/false);
    }
  }

 private:
  Options options_;
};

void describe(Fields& field, Sgd::Options& options) {
  field("lr", options.rate).help("The learning rate").min(0);
  field("momentum", options.momentum).help("The share of the last step that carries over").min(0).below(1);
  field("nesterov", options.nesterov).help("Use Nesterov's momentum");
  describe(field, options.decay);
  field.check([&options] {
    if (options.nesterov && options.momentum == 0) throw ArgumentError("nesterov", "needs a momentum above 0");
  });
}

enum class DecayInto : bool { gradient, weight };

template <DecayInto Into>
struct AdamOptions {
  double rate = 1e-3;
  std::vector<double> betas{0.9, 0.999};
  double epsilon = 1e-8;
  Decay decay{.rate = Into == DecayInto::weight ? 0.01 : 0};
};

template <DecayInto Into>
void describe(Fields& field, AdamOptions<Into>& options) {
  field("lr", options.rate).help("The learning rate").min(0);
  field("betas", options.betas).help("How slowly the means of the gradient and of its square move").min(0).below(1);
  field("eps", options.epsilon).help("Added to the denominator").above(0);
  describe(field, options.decay);
  field.check([&options] {
    if (options.betas.size() != 2) throw ArgumentError("betas", "expected two numbers, as in [0.9, 0.999]");
  });
}

template <DecayInto Into>
class Adam final : public Optimizer {
 public:
  using Options = AdamOptions<Into>;

  explicit Adam(Options options) : options_(std::move(options)) {}

  double learning_rate() const override { return options_.rate; }

  Tensors initial_state(const at::Tensor& weight) const override {
    return {{"exp_avg", at::zeros_like(weight)}, {"exp_avg_sq", at::zeros_like(weight)}};
  }

  void update(Parameters parameters, std::int64_t step, double rate) const override {
    for (KernelArguments& group : group_by_decay(parameters, options_.decay)) {
      const std::vector<at::Tensor> steps(group.weights.size(), group.weights[0].new_full({}, step));
      const auto kernel = [](const auto&... arguments) {
        Into == DecayInto::weight ? at::_fused_adamw_(arguments...) : at::_fused_adam_(arguments...);
      };
      kernel(group.weights, group.gradients, group.state["exp_avg"], group.state["exp_avg_sq"], at::TensorList(), steps,
             rate, options_.betas[0], options_.betas[1], group.decay, options_.epsilon, /*amsgrad=*/false,
             /*maximize=*/false);
    }
  }

 private:
  Options options_;
};

}  // namespace

void add_optimizers(Registry& registry) {
  registry.add<Optimizer, Sgd>("ladon.train.Sgd").help("Stochastic gradient descent, with or without momentum");
  registry.add<Optimizer, Adam<DecayInto::gradient>>("ladon.train.Adam").help("Adam; decay is added to the gradient");
  registry.add<Optimizer, Adam<DecayInto::weight>>("ladon.train.AdamW").help("Adam with decoupled weight decay");
}

}  // namespace ladon::train
