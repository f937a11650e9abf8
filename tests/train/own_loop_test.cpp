// Saving and loading libtorch's own modules and optimisers.

#include <gtest/gtest.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/optim.h>
#include <torch/utils.h>

#include <ladon/train/own_loop.h>

#include "tests/support/support.h"

namespace ladon::train {
namespace {

namespace optim = torch::optim;

void take_steps(torch::nn::BatchNorm1d& module, optim::Optimizer& optimizer, int first, int end) {
  for (int step = first; step < end; ++step) {
    torch::manual_seed(step);
    optimizer.zero_grad();
    (module(torch::randn({5, 3})) - torch::randn({5, 3})).square().mean().backward();
    optimizer.step();
  }
}

template <class Rule, class Options>
void expect_exact_continuation(const Options& options) {
  torch::nn::BatchNorm1d whole(3);
  Rule first(whole->parameters(), options);
  take_steps(whole, first, 0, 3);

  torch::nn::BatchNorm1d resumed(3);
  Rule second(resumed->parameters(), options);
  load_module_state(*resumed, unpack_tensors(pack_tensors(module_state(*whole))));
  load_optimizer_state(second, *resumed, unpack_tensors(pack_tensors(optimizer_state(first, *whole))));
  take_steps(whole, first, 3, 6);
  take_steps(resumed, second, 3, 6);
  EXPECT_TRUE(pack_tensors(module_state(*resumed)) == pack_tensors(module_state(*whole))) << typeid(Rule).name();
}

TEST(OwnLoop, EachOfLibtorchsOptimisersContinuesExactly) {
  expect_exact_continuation<optim::SGD>(optim::SGDOptions(0.1).momentum(0.9).dampening(0.1));
  expect_exact_continuation<optim::Adam>(optim::AdamOptions(0.1).amsgrad(true));
  expect_exact_continuation<optim::AdamW>(optim::AdamWOptions(0.1));
  expect_exact_continuation<optim::RMSprop>(optim::RMSpropOptions(0.1).momentum(0.5).centered(true));
  expect_exact_continuation<optim::Adagrad>(optim::AdagradOptions(0.1).lr_decay(0.1));
}

TEST(OwnLoop, LoadingKeepsTheOptimisersSettingsAndRefusesAnothersState) {
  torch::nn::BatchNorm1d module(3);
  optim::Adam first(module->parameters(), 0.1);
  take_steps(module, first, 0, 1);
  const Tensors state = optimizer_state(first, *module);

  optim::Adam slower(module->parameters(), 0.01);
  load_optimizer_state(slower, *module, state);
  EXPECT_EQ(slower.param_groups()[0].options().get_lr(), 0.01);
  optim::SGD other(module->parameters(), 0.1);
  EXPECT_EQ(test::error_of([&] { load_optimizer_state(other, *module, state); }),
            "a torch::optim::SGD has no use for the tensor 'bias/exp_avg'");
}

TEST(OwnLoop, AStateThatDoesNotFitChangesNothing) {
  torch::nn::BatchNorm1d module(3);
  Tensors state = unpack_tensors(pack_tensors(module_state(*module)));
  state["bias"].fill_(7);
  state["weight"] = torch::ones({4});
  EXPECT_EQ(test::error_of([&] { load_module_state(*module, state); }),
            "the tensor 'weight' has the shape [4], expected [3]");
  EXPECT_EQ(module->bias.sum().item<float>(), 0);
}

}  // namespace
}  // namespace ladon::train
