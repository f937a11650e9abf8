// The targets of torch.optim and torch.nn, and parameter groups.

#include <cmath>

#include <ladon/codec.h>
#include <ladon/formats.h>

#include "tests/train/support.h"

namespace ladon::test {
namespace {

// A map for the command line, with `arguments` such as "lr:0.1,momentum:0.9".
std::string torch_node(const std::string& name, const std::string& arguments = "") {
  return "{_target_:torch." + name + (arguments.empty() ? "" : ",") + arguments + "}";
}

Words replacing(const std::string& key, const std::string& node) { return {"~" + key, "+" + key + "=" + node}; }

Words torch_optimizer(const std::string& name, const std::string& arguments = "") {
  return replacing("optimizer", torch_node("optim." + name, arguments));
}

Words torch_schedule(const std::string& name, const std::string& arguments = "") {
  return replacing("schedule", torch_node("optim.lr_scheduler." + name, arguments));
}

Words torch_loss(const std::string& name, const std::string& arguments = "") {
  return {"objective=" + torch_node("nn." + name, arguments)};
}

// Each layer is its name, and perhaps a space and its arguments.
Words sequential(const Words& layers) {
  std::string list;
  for (const std::string& layer : layers) {
    const std::size_t space = layer.find(' ');
    list += list.empty() ? "" : ",";
    list += torch_node("nn." + layer.substr(0, space), space == layer.npos ? "" : layer.substr(space + 1));
  }
  return replacing("network", torch_node("nn.Sequential", "_args_:[" + list + "]"));
}

Words with_head(int outputs, const Words& last = {}) {
  return sequential(Words{"Linear _args_:[3,5]", "Tanh", "Linear _args_:[5," + std::to_string(outputs) + "]"} + last);
}

const Words layer_chain = replacing("network", "{_target_:ladon.train.Mlp,hidden_sizes:[5],activation:tanh}");
const Words module_groups{"+parameter_groups.2={lr:0.1,weight_decay:0.3}",
                          "+parameter_groups.slow={parameters:['0.bias'],lr:0.001}"};
const Words chain_groups{"+parameter_groups.last={parameters:['layers.1.*'],lr:0.1,weight_decay:0.3}"};

class TorchTargets : public Train {
 protected:
  Words twin(const std::string& run) const { return experiment("twin", run); }

  // Each run's losses, rates, and last weights and buffers are those of the same config in Python.
  void expect_like_pytorch(const std::map<std::string, Words>& runs) const {
    if (!reference_python()) GTEST_SKIP() << "needs the reference packages: scripts/test --reference";
    Words command{*reference_python(), source_dir() / "tests/train/optimizers_reference.py"};
    for (const auto& [name, settings] : runs) {
      succeed(twin(name + "-first") + settings + Words{"max_steps=0"});
      succeed(twin(name) + settings);
      command.push_back(name);
    }
    const RunResult reference = run_program(command, options());
    ASSERT_EQ(reference.status, 0) << reference.err;
    for (const auto& [name, settings] : runs) {
      const Config expected(load(dir.path() / name / "reference.json"));
      for (const auto& [metric, numbers] : expected.get<std::map<std::string, Numbers>>("logged")) {
        SCOPED_TRACE(testing::Message() << name << " " << metric);
        expect_close(column(name, metric), numbers, metric.ends_with("lr") ? 1e-9 : 1e-4);
      }
      EXPECT_LT(expected.get<double>("distance"), 1e-4) << name;
    }
  }
};

TEST_F(TorchTargets, OptimisersAndSchedulersMatchPyTorch) {
  const std::string decay = "_partial_:true,lr:0.03,weight_decay:0.1,";
  expect_like_pytorch({
      {"sgd", torch_optimizer("SGD") + torch_schedule("StepLR", "_partial_:true,step_size:2")},
      {"dampened", torch_optimizer("SGD", decay + "momentum:0.8,dampening:0.3,maximize:true") +
                       torch_schedule("StepLR", "step_size:5,gamma:0.5,interval:step")},
      {"nesterov", torch_optimizer("SGD", decay + "momentum:0.8,nesterov:true") + module_groups +
                       torch_schedule("MultiStepLR", "milestones:[9,0,4,4],gamma:0.7,interval:step")},
      {"adam", torch_optimizer("Adam") + torch_schedule("MultiStepLR", "milestones:[1]")},
      {"amsgrad", torch_optimizer("Adam", decay + "betas:[0.7,0.5],eps:0.01,amsgrad:true,maximize:true") +
                      torch_schedule("ExponentialLR", "gamma:0.6")},
      {"decoupled", torch_optimizer("Adam", decay + "decoupled_weight_decay:true,fused:false") + module_groups +
                        torch_schedule("CosineAnnealingLR", "T_max:5,eta_min:0.0005,interval:step")},
      {"adamw", torch_optimizer("AdamW") + torch_schedule("OneCycleLR", "max_lr:0.1,total_steps:12")},
      {"rmsprop", torch_optimizer("RMSprop", "maximize:true") +
                      torch_schedule("OneCycleLR",
                                     "max_lr:0.01,epochs:5,steps_per_epoch:3,three_phase:true,pct_start:0.25,"
                                     "anneal_strategy:linear,div_factor:5,final_div_factor:9,base_momentum:0.2")},
      {"adagrad", torch_optimizer("Adagrad") + torch_schedule("OneCycleLR", "cycle_momentum:false")},
      {"decaying", torch_optimizer("Adagrad", decay + "lr_decay:0.2,initial_accumulator_value:0.1,maximize:true") +
                       module_groups + torch_schedule("ReduceLROnPlateau", "patience:0,factor:0.5,min_lr:0.0004")},
      {"chain", layer_chain + chain_groups + torch_optimizer("SGD", "lr:0.02") + torch_schedule("OneCycleLR")},
      {"pipeline", layer_chain + chain_groups + torch_optimizer("SGD", "lr:0.02") +
                       Words{"+parameter_groups.last.momentum=0.5", "parallel=pipeline", "ladon.nprocs=2"}},
  });
}

TEST_F(TorchTargets, LayersMatchPyTorch) {
  expect_like_pytorch({
      {"rows", sequential({"Linear in_features:3,out_features:8,bias:false,device:null", "BatchNorm1d num_features:8",
                           "GELU", "LayerNorm normalized_shape:8", "SiLU inplace:true", "Linear _args_:[8,6]",
                           "LeakyReLU negative_slope:0.3", "ELU alpha:0.5", "Identity", "GELU approximate:tanh",
                           "Softplus beta:2", "Softmax dim:1", "Linear _args_:[6,3]", "Dropout p:0"})},
      {"sequences",
       sequential({"Linear _args_:[3,40]", "Unflatten _args_:[1,[2,-1]]",
                   "Conv1d _args_:[2,4,3],padding:same,dilation:2,groups:2,padding_mode:circular",
                   "GroupNorm _args_:[2,4]", "ReLU", "MaxPool1d kernel_size:3,stride:2,ceil_mode:true",
                   "BatchNorm1d _args_:[4],momentum:null,affine:false,eps:0.01",
                   "AvgPool1d kernel_size:2,padding:1,count_include_pad:false", "AdaptiveAvgPool1d output_size:3",
                   "LayerNorm normalized_shape:[4,3],elementwise_affine:false", "Flatten", "Linear _args_:[12,3]"})},
      {"images",
       sequential({"Linear _args_:[3,30]", "Unflatten dim:1,unflattened_size:[1,5,6]",
                   "ConvTranspose2d _args_:[1,2,3,2,1],output_padding:[1,0]", "Sigmoid",
                   "Conv2d _args_:[2,3,[3,2]],stride:[1,2],padding:1,padding_mode:reflect,bias:false",
                   "BatchNorm2d num_features:3,momentum:0.3", "MaxPool2d kernel_size:2,stride:1,dilation:[2,1]",
                   "AvgPool2d kernel_size:[2,1],divisor_override:3", "Dropout2d p:0",
                   "AdaptiveAvgPool2d output_size:[2,1]", "Flatten start_dim:1", "Linear _args_:[6,3]"})},
      {"tokens", sequential({"Embedding _args_:[7,4],padding_idx:2", "Linear _args_:[4,7]"}) +
                     Words{"data.task=next_token"} + torch_loss("CrossEntropyLoss", "ignore_index:3")},
  });
}

// The passes of five examples and of three have different sums of weights.
TEST_F(TorchTargets, LossesMatchPyTorchHoweverTheBatchIsDivided) {
  const Words divided{"micro_batch_size=5"};
  const Words numbers = divided + Words{"data.task=regression"};
  expect_like_pytorch({
      {"cross", torch_loss("CrossEntropyLoss", "weight:[1,5,0.5],label_smoothing:0.2") + Words{"ladon.nprocs=2"}},
      {"nll", divided + with_head(3, {"LogSoftmax dim:-1"}) + torch_loss("NLLLoss", "weight:[1,5,2],ignore_index:2")},
      {"mse", numbers + torch_loss("MSELoss", "reduction:mean")},
      {"l1", numbers + torch_loss("L1Loss")},
      {"smooth", numbers + torch_loss("SmoothL1Loss", "beta:0.3")},
      {"huber", numbers + torch_loss("HuberLoss", "delta:0.2")},
      {"logits", numbers + torch_loss("BCEWithLogitsLoss", "pos_weight:[3,1,2],weight:0.5")},
      {"bce", numbers + with_head(3, {"Sigmoid"}) + torch_loss("BCELoss", "weight:[1,2,3]")},
  });
}

TEST_F(TorchTargets, AScheduleThatWaitsForAnEpochTooLongGetsAWarning) {
  const Words cosine = torch_schedule("CosineAnnealingLR", "T_max:4") + Words{"data.train_size=32", "batch_size=8"};
  const std::string warning = "schedule counts epochs, and all steps of this run begin in the first";
  EXPECT_PRED2(contains, succeed(smoke("a") + cosine + Words{"max_steps=4"}), warning);
  EXPECT_FALSE(contains(succeed(smoke("b") + cosine + Words{"max_steps=5"}), warning));
  EXPECT_FALSE(contains(succeed(smoke("c") + cosine + Words{"max_steps=4", "+schedule.interval=step"}), warning));
}

TEST_F(TorchTargets, DropoutActsOnlyInTraining) {
  for (const std::string layer : {"Dropout", "Dropout2d"}) {
    const Words network =
        sequential({"Unflatten _args_:[1,[3,1,1]]", layer + " p:1", "Flatten", "Linear _args_:[3,3,false]"});
    succeed(twin(layer) + network + Words{"max_steps=1"});
    EXPECT_NEAR(column(layer, "loss").at(0), std::log(3), 1e-6);
    EXPECT_GT(std::abs(column(layer, "validation_loss").at(0) - std::log(3)), 1e-3);
  }
}

TEST_F(TorchTargets, ResumingIsExact) {
  const Words network = sequential({"Linear _args_:[3,5]", "BatchNorm1d _args_:[5]", "Linear _args_:[5,3]", "Dropout"});
  const Words cycle = torch_schedule("OneCycleLR", "total_steps:12");
  const std::map<std::string, Words> runs{
      {"sgd", network + module_groups + torch_optimizer("SGD", "dampening:0.2") + cycle},
      {"adam", network + torch_optimizer("Adam", "amsgrad:true") + cycle + Words{"ladon.nprocs=2"}},
      {"adagrad", network + torch_optimizer("Adagrad", "lr_decay:0.1") + torch_schedule("StepLR", "step_size:1")},
      {"chain", layer_chain + chain_groups + torch_optimizer("RMSprop") + cycle}};
  for (const auto& [name, settings] : runs) {
    succeed(twin(name) + settings);
    succeed(twin(name + "_parts") + settings + Words{"max_steps=4"});
    EXPECT_PRED2(contains, succeed({"--resume", name + "_parts", "max_steps=12"}), "Continuing after step");
    expect_same_outcome(name, name + "_parts");
  }
}

TEST_F(TorchTargets, RatesThatAreChangedOnResumingTakeEffect) {
  succeed(twin("a") + module_groups + torch_schedule("ExponentialLR", "gamma:0.5") + Words{"max_steps=4"});
  const std::string before = weights("a");
  succeed({"--resume", "a", "max_steps=5", "optimizer.lr=0", "parameter_groups.2.lr=0", "parameter_groups.slow.lr=0"});
  EXPECT_TRUE(weights("a") == before);
  succeed({"--resume", "a", "max_steps=6", "parameter_groups.slow.lr=0.4"});
  EXPECT_FALSE(weights("a") == before);
  EXPECT_EQ(column("a", "slow_lr"), (Numbers{0.001, 0.001, 0.001, 0.0005, 0, 0.2}));
}

TEST_F(TorchTargets, EachOptimiserHasItsOwnShareOfAGroup) {
  succeed(twin("a") + Words{"+optimizers={0:{},2:{optimizer:{_target_:torch.optim.Adam}}}", "max_steps=1",
                            "+parameter_groups.biases={parameters:['.*bias'],lr:0.25}"});
  EXPECT_EQ(column("a", "0_biases_lr"), Numbers{0.25});
  EXPECT_EQ(column("a", "2_biases_lr"), Numbers{0.25});
  EXPECT_EQ(column("a", "2_lr"), Numbers{0.001});
}

TEST_F(TorchTargets, APluginsOwnTargetOfSuchANameWins) {
  Map manifest = load(ladon_program().parent_path() / "../tests/own_parts/twin.ladon.json").map();
  manifest.set("library", (ladon_program().parent_path() / "../tests/own_parts/libtwin.so").string());
  Map targets = manifest.find("targets")->map();
  targets.set("torch.optim.SGD", Value(*targets.find("twin.Waves")));
  manifest.set("targets", targets);
  dir.write("plugins/lab.ladon.json", to_json(manifest));
  const RunResult result = run_ladon({"-cn", "train", "--check", "optimizer=sgd", "optimizer._target_=torch.optim.SGD"},
                                     {dir.path(), {{"LADON_PLUGIN_PATH", dir.path() / "plugins"}}});
  EXPECT_PRED2(contains, result.err, "found a target that is a ladon::train::Data");
}

TEST_F(TorchTargets, WhatIsNotSupportedIsRefusedByName) {
  const std::vector<std::pair<Words, std::string>> cases{
      {torch_optimizer("Adam", "differentiable:true"), "optimizer.differentiable: expected false"},
      {torch_schedule("StepLR", "step_size:1,last_epoch:3"), "schedule.last_epoch: expected -1"},
      {torch_schedule("OneCycleLR", "total_steps:11"),
       "schedule.total_steps: the cycle has 11 steps, but the run has 12"},
      {torch_schedule("OneCycleLR") + torch_optimizer("Adagrad"), "the optimiser has no momentum to cycle"},
      {torch_schedule("OneCycleLR", "max_lr:1") + module_groups, "parameter_groups.2.lr: the schedule's max_lr"},
      {torch_loss("MSELoss", "reduction:sum"), "objective.reduction: expected mean"},
      {sequential({"Linear _args_:[3,3],dtype:float64"}), "dtype: expected null"},
      {sequential({"Conv1d _args_:[3,3,1],padding:full"}), "padding: expected same, valid or sizes"},
      {{"+parameter_groups.2.rate=1"}, "parameter_groups.2: torch.optim.SGD has no argument 'rate'"},
      {{"+parameter_groups.head.lr=1"}, "matches no parameter's whole name"},
      {module_groups + Words{"+parameter_groups.all.parameters=['.*']"}, "'0.bias' is also in the group slow"}};
  int number = 0;
  for (const auto& [settings, message] : cases) expect_failure(twin(std::to_string(++number)) + settings, 2, message);
  expect_failure(twin("shape") + sequential({"Linear _args_:[3,4]", "Linear _args_:[5,3]"}), 1,
                 "in layer 1, which got the shape [8, 4]");
}

}  // namespace
}  // namespace ladon::test
