// A libtorch training loop of one's own. ladon gives it an optimiser from the config, ranks, and exact resuming.

#include <sstream>

#include <torch/nn/modules/linear.h>
#include <torch/optim/adam.h>
#include <torch/optim/sgd.h>
#include <torch/serialize.h>
#include <torch/utils.h>

#include <ladon/ladon.h>
#include <ladon/torch/group.h>
#include <ladon/torch/random.h>
#include <ladon/torch/run_checkpoints.h>

using torch::optim::Optimizer;
using Weights = std::vector<torch::Tensor>;

struct OptimizerOptions {
  std::shared_ptr<Weights> weights;  // The program passes these.
  double lr = 0.01;
};

void describe(ladon::Fields& field, OptimizerOptions& options) {
  field("weights", options.weights).required();
  field("lr", options.lr).above(0);
}

template <class Rule>
std::shared_ptr<Rule> make(const OptimizerOptions& options) {
  return std::make_shared<Rule>(*options.weights, options.lr);
}

void add_optimizers(ladon::Registry& registry) {
  registry.add<Optimizer>("SGD", make<torch::optim::SGD>);
  registry.add<Optimizer>("Adam", make<torch::optim::Adam>);
}

void declare_regression(ladon::Uses& use) { use.builds<Optimizer>("optimizer").passing({"weights"}); }

ladon::RunCheckpoints::Contents snapshot(int step, double loss, const torch::nn::Module& model,
                                         const Optimizer& optimizer) {
  ladon::Tensors weights;
  for (const auto& weight : model.named_parameters()) weights[weight.key()] = weight.value().detach();
  std::ostringstream saved;
  torch::save(optimizer, saved);
  return {{{"step", step}, {"loss", loss}}, {{"model", weights}}, {{"optimizer.pt", saved.str()}}};
}

ladon::Metrics regress(ladon::Job& job) {
  const auto group = ladon::torch_group(job);
  constexpr auto mean = ladon::TorchGroup::Reduction::mean;
  torch::nn::Linear model(8, 1);
  const auto weights = std::make_shared<Weights>(model->parameters());
  const auto optimizer = job.instantiate<Optimizer>("optimizer", {{"weights", weights}});
  for (const torch::Tensor& weight : *weights) group->broadcast_from(0, weight.data());  // Each rank has its own seed.

  int step = 0;
  double loss = 0;
  const ladon::RunCheckpoints checkpoints(job.output_dir(), *group);
  if (const auto last = checkpoints.recover_last()) {
    step = last->state().get<int>("step");
    loss = last->state().get<double>("loss");
    for (const auto& [name, stored] : last->read("model")) model->named_parameters()[name].data().copy_(stored);
    torch::load(*optimizer, (last->folder() / "optimizer.pt").string());
  }

  const int steps = job.config().get<int>("steps");
  while (step < steps) {
    torch::manual_seed(ladon::derive_seed(job.seed(), "batch", step));  // So a checkpoint needs no random state.
    const torch::Tensor inputs = torch::randn({32, 8});
    const torch::Tensor error = torch::mse_loss(model(inputs), inputs.sum(1, /*keepdim=*/true));
    optimizer->zero_grad();
    error.backward();
    for (const torch::Tensor& weight : *weights) group->all_reduce(weight.grad(), mean);
    optimizer->step();
    group->all_reduce(error.data(), mean);
    loss = error.item<double>();
    job.log_metrics(++step, {{"loss", loss}});

    const bool stops = job.should_stop();
    if (stops || step == steps || step % job.config().get<int>("checkpoint_every") == 0)
      checkpoints.write("last", [&] { return snapshot(step, loss, *model, *optimizer); });
    if (stops) job.stop();
  }
  return {{"loss", loss}};
}

int main(int argc, char** argv) {
  return ladon::main(
      argc, argv,
      {.config_path = "conf", .config_name = "config", .add_targets = add_optimizers, .declare = declare_regression},
      regress);
}
