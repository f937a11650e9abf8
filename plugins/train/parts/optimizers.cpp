// The rules of torch.optim, through libtorch's fused kernels: one call updates all weights, in one pass over each.

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/zeros_like.h>

#include <ladon/train/optimizer.h>

#include "plugins/train/optim/momentum.h"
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
  // A weight may also have the state that only another parameter group needs.
  at::TensorList state_if(bool is_used, const std::string& name) const {
    return is_used ? at::TensorList(state.at(name)) : at::TensorList();
  }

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

class Sgd final : public MomentumOptimizer {
 public:
  struct Options {
    double rate = 0.01;
    double momentum = 0;
    bool nesterov = false;
    Decay decay;
    double dampening = 0;
    bool maximizes = false;
  };

  explicit Sgd(const Options& options) : options_(options) {}

  double learning_rate() const override { return options_.rate; }

  std::shared_ptr<Optimizer> with_momentum(double momentum) const override {
    Options options = options_;
    options.momentum = momentum;
    return std::make_shared<Sgd>(options);
  }

  Tensors initial_state(const at::Tensor& weight) const override {
    return options_.momentum > 0 ? Tensors{{"momentum_buffer", at::zeros_like(weight)}} : Tensors();
  }

  void update(Parameters parameters, std::int64_t step, double rate) const override {
    for (KernelArguments& group : group_by_decay(parameters, options_.decay)) {
      // Without dampening, a buffer of zeros makes the first step like any other.
      const bool is_first_step = step == 1 && options_.momentum > 0 && options_.dampening != 0;
      at::_fused_sgd_(group.weights, group.gradients, group.state_if(options_.momentum > 0, "momentum_buffer"),
                      group.decay, options_.momentum, rate, options_.dampening, options_.nesterov, options_.maximizes,
                      is_first_step);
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

void describe_kernel_choice(Fields& field) {
  field.idle("foreach", "it only chooses among PyTorch's kernels");
  field.idle("fused", "it only chooses among PyTorch's kernels");
  field.only("differentiable", {false}, "the trainer records no gradient of an update");
}

struct TorchSgdOptions {
  Sgd::Options rule{.rate = 1e-3};
};

void describe(Fields& field, TorchSgdOptions& options) {
  describe(field, options.rule);
  field("dampening", options.rule.dampening).help("The share of a gradient that the momentum does not take up");
  field("maximize", options.rule.maximizes).help("Follow the gradient upwards");
  describe_kernel_choice(field);
  field.check([&rule = options.rule] {
    if (rule.nesterov && rule.dampening != 0) throw ArgumentError("nesterov", "needs a dampening of 0");
  });
}

class Adam final : public MomentumOptimizer {
 public:
  struct Options {
    double rate = 1e-3;
    std::vector<double> betas{0.9, 0.999};
    double epsilon = 1e-8;
    Decay decay;
    bool decouples_decay = false;
    bool keeps_maximum = false;
    bool maximizes = false;
  };

  explicit Adam(Options options) : options_(std::move(options)) {}

  double learning_rate() const override { return options_.rate; }

  std::shared_ptr<Optimizer> with_momentum(double momentum) const override {
    Options options = options_;
    options.betas[0] = momentum;
    return std::make_shared<Adam>(std::move(options));
  }

  Tensors initial_state(const at::Tensor& weight) const override {
    Tensors state{{"exp_avg", at::zeros_like(weight)}, {"exp_avg_sq", at::zeros_like(weight)}};
    if (options_.keeps_maximum) state["max_exp_avg_sq"] = at::zeros_like(weight);
    return state;
  }

  void update(Parameters parameters, std::int64_t step, double rate) const override {
    for (KernelArguments& group : group_by_decay(parameters, options_.decay)) {
      // The kernel for CUDA reads the count as a float32 on the weights' device, whatever their type.
      const std::vector<at::Tensor> steps(group.weights.size(), group.weights[0].new_full({}, step, at::kFloat));
      const auto kernel = [&](const auto&... arguments) {
        options_.decouples_decay ? at::_fused_adamw_(arguments...) : at::_fused_adam_(arguments...);
      };
      kernel(group.weights, group.gradients, group.state["exp_avg"], group.state["exp_avg_sq"],
             group.state_if(options_.keeps_maximum, "max_exp_avg_sq"), steps, rate, options_.betas[0],
             options_.betas[1], group.decay, options_.epsilon, options_.keeps_maximum, options_.maximizes);
    }
  }

 private:
  Options options_;
};

enum class DecayInto : bool { gradient, weight };

template <DecayInto Into>
struct AdamOptions {
  Adam::Options rule{.decay = {.rate = Into == DecayInto::weight ? 0.01 : 0},
                     .decouples_decay = Into == DecayInto::weight};
};

template <DecayInto Into>
void describe(Fields& field, AdamOptions<Into>& options) {
  Adam::Options& rule = options.rule;
  field("lr", rule.rate).help("The learning rate").min(0);
  field("betas", rule.betas).help("How slowly the means of the gradient and of its square move").min(0).below(1);
  field("eps", rule.epsilon).help("Added to the denominator").above(0);
  describe(field, rule.decay);
  field.check([&rule] {
    if (rule.betas.size() != 2) throw ArgumentError("betas", "expected two numbers, as in [0.9, 0.999]");
  });
}

template <DecayInto Into>
struct TorchAdamOptions : AdamOptions<Into> {};

template <DecayInto Into>
void describe(Fields& field, TorchAdamOptions<Into>& options) {
  describe(field, static_cast<AdamOptions<Into>&>(options));
  field("amsgrad", options.rule.keeps_maximum).help("Divide by the highest mean square so far");
  field("maximize", options.rule.maximizes).help("Follow the gradient upwards");
  if constexpr (Into == DecayInto::gradient) {
    field("decoupled_weight_decay", options.rule.decouples_decay).help("Decay the weights as AdamW does");
  }
  field.idle("capturable", "it concerns only CUDA graphs");
  describe_kernel_choice(field);
}

template <class Rule, class Options>
Target& add_rule(Registry& registry, std::string name) {
  return registry.add<Optimizer>(std::move(name),
                                 [](const Options& options) { return std::make_unique<Rule>(options.rule); });
}

}  // namespace

void add_optimizers(Registry& registry) {
  constexpr const char* sgd = "Stochastic gradient descent, with or without momentum";
  constexpr const char* adam = "Adam; decay is added to the gradient";
  constexpr const char* adamw = "Adam with decoupled weight decay";
  registry.add<Optimizer, Sgd>("ladon.train.Sgd").help(sgd);
  add_rule<Adam, AdamOptions<DecayInto::gradient>>(registry, "ladon.train.Adam").help(adam);
  add_rule<Adam, AdamOptions<DecayInto::weight>>(registry, "ladon.train.AdamW").help(adamw);
  add_rule<Sgd, TorchSgdOptions>(registry, "torch.optim.SGD").help(sgd);
  add_rule<Adam, TorchAdamOptions<DecayInto::gradient>>(registry, "torch.optim.Adam").help(adam);
  add_rule<Adam, TorchAdamOptions<DecayInto::weight>>(registry, "torch.optim.AdamW").help(adamw);
}

}  // namespace ladon::train
