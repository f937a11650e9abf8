// A libtorch training loop of one's own. ladon gives it an optimiser from the config, ranks, and exact resuming.

#include <torch/nn/modules/linear.h>
#include <torch/optim/optimizer.h>
#include <torch/utils.h>

#include <ladon/ladon.h>
#include <ladon/torch/random.h>
#include <ladon/torch/run_checkpoints.h>
#include <ladon/train/own_loop.h>

namespace train = ladon::train;

ladon::Metrics regress(ladon::Job& job) {
  const auto group = ladon::torch_group(job);
  torch::nn::Linear model(8, 1);
  train::DistributedDataParallel replicas(*group, *model);
  const auto optimizer = train::make_optimizer(job, "optimizer", *model);

  int step = 0;
  double loss = 0;
  const ladon::RunCheckpoints checkpoints(job.output_dir(), *group);
  if (const auto last = checkpoints.recover_last()) {
    step = last->state().get<int>("step");
    loss = last->state().get<double>("loss");
    train::load_module_state(*model, last->read("model"));
    train::load_optimizer_state(*optimizer, *model, last->read("optimizer"));
  }
  const auto contents = [&]() -> ladon::RunCheckpoints::Contents {
    const ladon::Tensors moments = train::optimizer_state(*optimizer, *model);
    return {.state = {{"step", step}, {"loss", loss}},
            .parts = {{"model", train::module_state(*model)}, {"optimizer", moments}},
            .files = {}};
  };

  const int steps = job.config().get<int>("steps");
  while (step < steps) {
    torch::manual_seed(ladon::derive_seed(job.seed(), "batch", step));  // So a checkpoint needs no random state.
    const torch::Tensor inputs = torch::randn({32, 8});
    const torch::Tensor error = torch::mse_loss(model(inputs), inputs.sum(1, /*keepdim=*/true));
    optimizer->zero_grad();
    replicas.backward(error);
    optimizer->step();
    group->all_reduce(error.data(), ladon::TorchGroup::Reduction::mean);
    loss = error.item<double>();
    job.log_metrics(++step, {{"loss", loss}});

    const bool stops = job.should_stop();
    if (stops || step == steps || step % job.config().get<int>("checkpoint_every") == 0) {
      checkpoints.write("last", contents);
    }
    if (stops) job.stop();
  }
  return {{"loss", loss}};
}

int main(int argc, char** argv) {
  const auto declare = [](ladon::Uses& use) { use.reads<ladon::Factory<train::Optimizer>>("optimizer"); };
  return ladon::main(argc, argv, {.config_path = "conf", .config_name = "config", .declare = declare}, regress);
}
