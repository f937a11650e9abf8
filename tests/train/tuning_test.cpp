// Fine-tuning: freeze, LoRA, init_from, fork_from, TorchScript and examples/resnet.

#include <ladon/codec.h>
#include <ladon/formats.h>
#include <ladon/torch/safetensors.h>

#include "tests/train/support.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

const Words two{"ladon.nprocs=2"};
const Words small_llama{"network=llama", "network.hidden_size=16", "network.inner_size=24", "data=tokens"};
const Words two_lines{
    "network={_replace_:true,_target_:torch.nn.Sequential,_args_:["
    "{_target_:torch.nn.Linear,in_features:16,out_features:4},"
    "{_target_:torch.nn.Linear,in_features:4,out_features:1}]}"};
const Words lora{"lora.r=2", "lora.alpha=6", "lora.dropout=0.1"};

class Tuning : public Train {
 protected:
  Words tuned(const std::string& run) const { return experiment("tuned", run); }
  Words adapting(const std::string& run) const {
    return tuned(run) + Words{"network=pretrained", "network.name=base/checkpoints/last", "data=tokens"};
  }
  Tensors stored(const std::string& run) const {
    return read_safetensors(dir.path() / run / "checkpoints/last/model.safetensors");
  }

  // The names of the tensors that both runs have with the same values.
  Words same_in(const std::string& left, const std::string& right) const {
    const Tensors others = stored(right);
    Words names;
    for (const auto& [name, tensor] : stored(left)) {
      if (others.contains(name) && tensor.equal(others.at(name))) names.push_back(name);
    }
    return names;
  }

  void expect_same_last(const std::string& left, const std::string& right) const {
    EXPECT_EQ(dir.read(left + "/checkpoints/last/SHA256SUMS"), dir.read(right + "/checkpoints/last/SHA256SUMS"));
    EXPECT_EQ(dir.read(left + "/metrics.csv"), dir.read(right + "/metrics.csv"));
  }

  // Leaves a batch's inputs and the network's outputs in the folder RUN-seen.
  void record(const std::string& run, const Words& arguments, const Words& data_settings = {}) const {
    succeed(arguments +
            Words{"mode=test", "data={_replace_:true,_target_:tuning.RecordedInputs}",
                  "objective={_target_:tuning.RecordedOutputs}"} +
            data_settings);
    for (const char* file : {"inputs.safetensors", "outputs.safetensors"}) {
      fs::rename(dir.path() / file, dir.path() / (run + "-seen") / file);
    }
  }

  std::map<std::string, double> reference(const Words& arguments) const {
    const RunResult result = run_program(
        Words{*reference_python(), source_dir() / "tests/train/tuning_reference.py"} + arguments, options());
    if (result.status != 0) throw std::runtime_error(result.err);
    return Config(parse_json(result.out)).as<std::map<std::string, double>>();
  }
};

class TuningReference : public Tuning {
  void SetUp() override {
    if (!reference_python()) GTEST_SKIP() << "needs the reference packages: scripts/test --reference";
  }
};

TEST_F(Tuning, EachStrategyLeavesAModelsFrozenWeightsAlone) {
  const Words frozen = small_llama + Words{"freeze=['.*embed.*','model.layers.0.*','.*[qkv]_proj.*']", "clip_norm=0.1"};
  succeed(tuned("first") + small_llama + Words{"max_steps=0"});
  EXPECT_PRED2(contains, succeed(tuned("one") + frozen), "Weights: 1456 are trained");
  EXPECT_EQ(same_in("one", "first").size(), 1 + 9 + 3);
  EXPECT_EQ(read_safetensors(dir.path() / "one/checkpoints/last/optimizer.safetensors").size(), 2 * 6);

  for (const std::string strategy : {"zero", "pipeline", "async_pipeline"}) {
    succeed(tuned(strategy) + frozen + two + Words{"parallel=" + strategy});
    EXPECT_EQ(same_in(strategy, "first"), same_in("one", "first")) << strategy;
    if (strategy == "async_pipeline") continue;
    for (const char* metric : {"loss", "gradient_norm"})
      expect_close(column(strategy, metric), column("one", metric), 1e-4);
  }
  succeed(tuned("parts") + frozen + two + Words{"parallel=async_pipeline", "max_steps=4"});
  succeed({"--resume", "parts", "max_steps=8"});
  expect_same_last("async_pipeline", "parts");
  expect_failure({"--resume", "one", "max_steps=9", "freeze=[]"}, 1,
                 "was frozen, so the optimiser has no state for it");
}

TEST_F(Tuning, RefusesWhatItCannotFreezeOrAdapt) {
  const auto refuses = [&](const Words& settings, const char* why) { expect_failure(tuned("a") + settings, 2, why); };
  refuses(small_llama + Words{"freeze=['.*v_proj.*']"}, "are trained as one matrix, so both or neither must be frozen");
  refuses({"freeze=['.*']"}, "this leaves no parameter to train");
  refuses({"eval_modules=[layers]"}, "this needs a torch::nn::Module");
  refuses(lora, "LoRA adapts ladon's language models, and ladon.train.Mlp is none");
  refuses(small_llama + lora + Words{"lora.target_modules=[c_attn]"}, "'c_attn' names no projection");
  refuses({"lora.merge=true"}, "these settings need a rank");
  refuses({"init.strict=false"}, "these settings are for init_from");
}

TEST_F(Tuning, LoraResumesExactlyFromAnAdapterAndItsOwnBase) {
  succeed(tuned("base") + small_llama);
  const Words settings = lora + two + Words{"micro_batch_size=2", "+callbacks=ema"};
  succeed(adapting("whole") + settings + Words{"validate_first=true"});
  EXPECT_NEAR(column("whole", "validation_loss").front(), results("base").at("validation_loss"), 1e-5);
  EXPECT_FALSE(dir.has("whole/checkpoints/last/model.safetensors"));
  succeed(adapting("parts") + settings + Words{"validate_first=true", "max_steps=4"});
  succeed({"--resume", "parts", "max_steps=8"});
  expect_same_last("whole", "parts");

  // The same base through init_from, in a pipeline.
  succeed(tuned("piped") + small_llama + lora + two +
          Words{"micro_batch_size=2", "parallel=pipeline", "parallel.recompute=true", "max_steps=4",
                "init_from=base/checkpoints/last"});
  succeed({"--resume", "piped", "max_steps=8", "lora.merge=true"});
  expect_close(column("piped", "loss"), column("whole", "loss"), 1e-4);
  succeed(tuned("merged") + small_llama + Words{"init_from=piped/merged", "mode=test", "checkpoint=null"});
  EXPECT_NEAR(results("merged").at("test_loss"), results("piped").at("test_loss"), 1e-5);

  expect_failure({"--resume", "parts", "max_steps=9", "lora.alpha=2"}, 1, "the adapter has another rank or scale");
  expect_failure(adapting("a") + Words{"init_from=whole/checkpoints/last"}, 2,
                 "it is a LoRA adapter, and lora.r is not set");
  expect_failure(adapting("a") + lora + Words{"init_from=whole/checkpoints/last/adapter_model.safetensors"}, 2,
                 "is only a part of a LoRA adapter");
  expect_failure(adapting("a") + Words{"network.name=whole/checkpoints/last"}, 2, "it is a LoRA adapter; the trainer");
  succeed({"--resume", "base", "max_steps=9"});
  expect_failure({"--resume", "whole", "max_steps=9"}, 1,
                 "the adapter was trained on other weights than the network now gives");
}

TEST_F(TuningReference, PeftLoadsTheAdapterAndGivesTheSameLogits) {
  const std::map<std::string, std::pair<Words, Words>> cases{
      {"gpt2", {{"network=gpt2", "network.hidden_size=16", "data=tokens"}, lora}},
      {"llama",
       {small_llama,
        lora + Words{"lora.use_rslora=true", "lora.target_modules=[v_proj,up_proj,layers.1.mlp.down_proj]"}}}};
  const auto on_base = [&](const std::string& name, const std::string& run) {
    return adapting(run) + cases.at(name).second +
           Words{"network.name=" + name + "-base/checkpoints/last", "checkpoint=last"};
  };
  for (const auto& [name, settings] : cases) {
    succeed(tuned(name + "-base") + settings.first);
    succeed(on_base(name, name) + Words{"optimizer.lr=0.03"});
    succeed({"--resume", name, "mode=merge"});
    record(name, on_base(name, name + "-seen") + Words{"from_run=" + name});
  }
  const auto distances = reference({"adapters", "gpt2", "llama"});
  for (const auto& [name, settings] : cases) {
    EXPECT_LT(distances.at(name + "/peft"), 1e-5) << name;
    EXPECT_LT(distances.at(name + "/merged"), 1e-5) << name;
    EXPECT_GT(distances.at(name + "/base"), 1e-2) << name;
    succeed(on_base(name, name + "-again") + Words{"init_from=" + name + "-saved", "max_steps=0"});
    const std::string adapter = "/checkpoints/last/adapter_model.safetensors";
    const std::string again = name + "-again";
    EXPECT_TRUE(dir.read(again + adapter) == dir.read(name + adapter)) << name;
  }
}

TEST_F(Tuning, InitFromListsWhatDoesNotMatchAndMayLoadTheRest) {
  succeed(tuned("a") + Words{"network.hidden_sizes=[4,4,4]"});
  Tensors weights = stored("a");
  weights.erase("layers.0.bias");
  write_safetensors(dir.path() / "some.safetensors", weights);
  const Words smaller{"network.hidden_sizes=[4,4]", "max_steps=0"};
  const Words from_file{"init_from=some.safetensors"};

  const RunResult strict = run(tuned("b") + smaller + from_file);
  EXPECT_EQ(strict.status, 2);
  const std::string log = succeed(tuned("c") + smaller + from_file + Words{"init.strict=false"});
  for (const char* line :
       {"missing (1): layers.0.bias\n", "unexpected (2): layers.3.bias, layers.3.weight\n",
        "wrong shape (2): layers.2.bias is [4] instead of [1], layers.2.weight is [4, 4] instead of [1, 4]\n"}) {
    EXPECT_PRED2(contains, strict.err, line);
    EXPECT_PRED2(contains, log, line);
  }
  succeed(tuned("first") + smaller);
  EXPECT_EQ(same_in("c", "a"), (Words{"layers.0.weight", "layers.1.bias", "layers.1.weight"}));
  EXPECT_EQ(same_in("c", "first"), (Words{"layers.0.bias", "layers.2.bias", "layers.2.weight"}));
  expect_failure(tuned("d") + from_file + Words{"init.strict=false", "init.prefix=net."}, 2,
                 "unexpected (7): net.layers");
  expect_failure(tuned("d") + Words{"init_from=none.safetensors"}, 2, "cannot read none.safetensors");
  expect_failure(tuned("d") + Words{"init_from=a"}, 2, "a is not a checkpoint: it has no state.json");
}

TEST_F(Tuning, AForkGoesOnAsItsSourceDid) {
  const Words stateful{
      "+callbacks=ema",       "network.dropout=0.2",
      "max_steps=12",         "schedule={_replace_:true,_target_:torch.optim.lr_scheduler.ReduceLROnPlateau}",
      "+schedule.patience=0", "+schedule.threshold=0.9"};
  succeed(tuned("a") + stateful);
  succeed(tuned("b") + stateful + Words{"fork_from=a/checkpoints/step_8", "validate_first=true"});
  for (const std::string part : {"model", "optimizer", "schedule", "callback_ema"}) {
    const std::string file = "/checkpoints/last/" + part + ".safetensors";
    EXPECT_TRUE(dir.read("a" + file) == dir.read("b" + file)) << part;
  }
  EXPECT_EQ(column("b", "step"), (Numbers{8, 9, 10, 11, 12}));
  fs::remove_all(dir.path() / "a");
  EXPECT_PRED2(contains, succeed({"--resume", "b", "max_steps=13"}), "Continuing after step 12");
  expect_failure(tuned("c") + stateful + Words{"fork_from=b/checkpoints/last"}, 2,
                 "the checkpoint is of step 13, and this run ends at step 12");
}

TEST_F(Tuning, WarnsOfASubmoduleThatIsNotRegistered) {
  const Words forgetful{"~network", "+network._target_=tuning.Forgetful"};
  EXPECT_PRED2(contains, succeed(tuned("a") + forgetful), "register_parameter missing? Their shapes: [5, 3], [5]\n");
  EXPECT_FALSE(contains(succeed(tuned("b") + forgetful + Words{"+network.registers=true"}), "register_parameter"));
}

TEST_F(Tuning, AModuleWithoutParametersIsToldSo) {
  expect_failure(tuned("a") + Words{"network={_replace_:true,_target_:torch.nn.Identity}", "data.features=1"}, 1,
                 "the module has no parameters to train");
}

TEST_F(Tuning, ACallbackThawsParametersUnlessTheyHaveNoOptimiser) {
  const Words thawing = two_lines + Words{"+callbacks.thaw._target_=tuning.Thaw"};
  const Words in_buckets = two + Words{"parallel.bucket_mb=0.00001"};
  succeed(tuned("first") + two_lines + Words{"max_steps=0"});
  EXPECT_FALSE(contains(succeed(tuned("whole") + thawing + in_buckets), "WARN"));
  EXPECT_EQ(same_in("whole", "first"), Words());
  succeed(tuned("parts") + thawing + in_buckets + Words{"max_steps=4"});
  succeed({"--resume", "parts", "max_steps=8"});
  expect_same_last("whole", "parts");

  const std::string log = succeed(tuned("frozen") + thawing + Words{"freeze=['0.*']"});
  EXPECT_PRED2(contains, log, "At step 4 these parameters require a gradient again, but stay frozen");
  EXPECT_FALSE(contains(log, "At step 5 these")) << log;
  EXPECT_EQ(same_in("frozen", "first"), (Words{"0.bias", "0.weight"}));
}

TEST_F(Tuning, AnOptimiserOfOnesOwnTrainsAModuleInGroupsAndShards) {
  const Words lion = two_lines + two +
                     Words{"optimizer={_replace_:true,_target_:tuning.Lion,lr:0.01}", "parallel=zero",
                           "+parameter_groups.still={parameters:['0.bias'],lr:0}"};
  succeed(tuned("first") + two_lines + Words{"max_steps=0"});
  succeed(tuned("whole") + lion);
  EXPECT_EQ(same_in("whole", "first"), Words{"0.bias"});
  succeed(tuned("parts") + lion + Words{"max_steps=4"});
  succeed({"--resume", "parts", "max_steps=8"});
  expect_same_last("whole", "parts");
}

TEST_F(Tuning, MakeOptimizerFollowsTheParameterGroups) {
  dir.write("conf/config.yaml", R"(
ladon: {app: tuning.OwnGroups}
optimizer: {_target_: torch.optim.SGD, lr: 1, momentum: 0.5}
parameter_groups: {slow: {parameters: [bias], lr: 0.25, momentum: 0.25}}
)");
  succeed({"-cp", "conf", "-cn", "config", "hydra.run.dir=a"});
  EXPECT_EQ(results("a").at("weight"), -1 - 1.5);
  EXPECT_EQ(results("a").at("bias"), -0.25 - 0.5 * 1.25);
}

TEST_F(TuningReference, TrainsATorchScriptFileAsPyTorchDoes) {
  const auto expected = reference({"scripts"});
  const auto script = [&](const std::string& run, const std::string& file) {
    return tuned(run) + Words{"network=torchscript", "network.file=" + file,     "data=csv",
                              "data.train=rows.csv", "data.validation=rows.csv", "data.test=rows.csv",
                              "data.target=label",   "data.task=classification", "batch_size=12",
                              "eval_examples=null"};
  };
  const std::string log =
      succeed(script("plain", "plain.pt") + Words{"~optimizer", "+optimizer={_target_:torch.optim.SGD,lr:0.1}",
                                                  "schedule.steps=0", "checkpoint=last"});
  for (const auto& [metric, value] : expected) EXPECT_NEAR(results("plain").at(metric), value, 1e-5) << metric;
  EXPECT_FALSE(contains(log, "WARN")) << log;

  const Words spread = two + Words{"micro_batch_size=3"};
  succeed(script("whole", "dropping.pt") + spread);
  succeed(script("parts", "dropping.pt") + spread + Words{"max_steps=4"});
  succeed({"--resume", "parts", "max_steps=8"});
  expect_same_outcome("whole", "parts");

  // With a rate of 0 and the same batch, only dropout moves the loss.
  const Words still{"optimizer.lr=0", "shuffle=false", "init_from=wrapped.safetensors", "init.strip_prefix=module."};
  succeed(script("dropping", "dropping.pt") + still + Words{"eval_modules=[hidden.1]"});
  succeed(script("kept", "dropping.pt") + still + Words{"eval_modules=['hidden.[13]']"});
  EXPECT_NE(column("dropping", "loss").front(), column("kept", "loss").front());
  EXPECT_EQ(stored("kept").at("hidden.1.num_batches_tracked").item<int>(), 0);
  EXPECT_EQ(stored("whole").at("hidden.1.num_batches_tracked").item<int>(), 16);

  // The mask hides all inputs, so the output is 0 and its squared error is 1.
  succeed(tuned("masked") +
          Words{"network=torchscript", "network.file=masking.pt",
                "data={_replace_:true,_target_:ladon.train.Datasets,train:{_target_:tuning.Masked}}"});
  EXPECT_EQ(column("masked", "loss"), Numbers(8, 1));

  EXPECT_PRED2(contains, succeed(script("a", "traced_eval.pt")), "dropout is fixed in evaluation mode");
  EXPECT_PRED2(contains, succeed(script("b", "counting.pt")), "changes its attribute 'calls', which is no buffer");
  expect_failure(script("c", "traced_train.pt"), 2, "batch_norm is fixed in training mode");
  expect_failure(script("c", "pickled.pt"), 2, "cannot read pickled.pt as TorchScript");
  expect_failure(script("c", "plain.pt") + Words{"init_from=wrapped.safetensors"}, 2,
                 "with init.strip_prefix=module. there");
}

TEST_F(TuningReference, TheResNetLearnsOnAFrozenTrunkWithPyTorchsFeatures) {
  const std::string log = succeed(experiment("resnet", "resnet"));
  EXPECT_PRED2(contains, log, "missing (2): head.bias, head.weight\n");
  EXPECT_PRED2(contains, log, "unexpected (2): trunk.fc.bias, trunk.fc.weight\n");
  EXPECT_GT(results("resnet").at("test_accuracy"), 0.9);
  record("resnet", experiment("resnet", "resnet-seen") + Words{"network.classes=0", "checkpoint=null"},
         {"+data.images=true"});
  const auto found = reference({"resnet", "resnet"});
  EXPECT_EQ(found.at("trunk"), 0);
  EXPECT_LT(found.at("features"), 1e-4);
  EXPECT_GT(found.at("largest"), 0.1);
}

}  // namespace
}  // namespace ladon::test
