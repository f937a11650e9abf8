// Training the modules of own_modules.cpp and of the examples.

#include <algorithm>
#include <functional>
#include <regex>

#include <ladon/codec.h>
#include <ladon/formats.h>

#include "tests/train/support.h"

namespace ladon::test {
namespace {

const Words two_ranks{"ladon.nprocs=2"};
const Words pair{"network._target_=modules.Pair", "monitor=validation_right_loss", "+optimizers={left:{},right:{}}"};
const Words witness{"+callbacks.witness._target_=modules.Witness"};
const Words rmsprop{"~optimizer", "+optimizer={_target_:torch.optim.RMSprop,_partial_:true}"};
const Words plateau{"~schedule", "+schedule={_target_:torch.optim.lr_scheduler.ReduceLROnPlateau,_partial_:true}",
                    "+schedule.factor=0.5", "+schedule.patience=0"};
const Words overflowing{"dtype=float16", "+loss_scaling={init_scale:524288,growth_factor:4,growth_interval:3}"};
const Words renewed{"~data.train", "+data.train._target_=modules.OwnAnswers"};

class Module : public Train {
 protected:
  Words mixed(const std::string& run) const { return experiment("mixed", run); }

  // What Witness logged.
  static std::string hooks_in(const std::string& log) {
    const std::regex hook(R"(<[/a-z]+ \d+>)");
    std::string hooks;
    for (std::sregex_iterator match(log.begin(), log.end(), hook), end; match != end; ++match) hooks += match->str();
    return hooks;
  }

  // The last step of the first part is one that both runs validate.
  void expect_exact_resume(const Words& settings, const std::string& pause = "max_steps=10") const {
    succeed(mixed("whole") + settings);
    succeed(mixed("parts") + settings + Words{pause});
    EXPECT_PRED2(contains, succeed({"--resume", "parts", "max_steps=20"}), "Continuing after step");
    expect_same_outcome("whole", "parts");
  }

  // Makes each run on one rank and on two, in the folders NAME1 and NAME2, and lets module_reference.py repeat them.
  void expect_as_in_pytorch(const std::map<std::string, Words>& runs) const {
    const Words common{"shuffle=false", "validate_every=2"};
    for (const std::string ranks : {"1", "2"}) {
      Words command{*reference_python(), source_dir() / "tests/train/module_reference.py", ranks};
      for (const auto& [name, settings] : runs) {
        succeed(mixed(name + ranks + "-first") + settings + Words{"max_steps=0"});
        succeed(mixed(name + ranks) + common + settings + Words{"ladon.nprocs=" + ranks});
        command.push_back(name + ranks);
      }
      const RunResult reference = run_program(command, options());
      ASSERT_EQ(reference.status, 0) << reference.err;
      for (const auto& [name, settings] : runs) {
        const Config expected(load(dir.path() / (name + ranks) / "reference.json"));
        for (const auto& [metric, numbers] : expected.get<std::map<std::string, Numbers>>("logged")) {
          SCOPED_TRACE(testing::Message() << name << ranks << " " << metric);
          expect_close(column(name + ranks, metric), numbers, 1e-4);
        }
        for (const auto& [tensor, distance] : expected.get<std::map<std::string, double>>("distances")) {
          EXPECT_LT(distance, 1e-4) << name << ranks << " " << tensor;
        }
      }
    }
  }
};

TEST_F(Module, MatchesPyTorchsDdpOnTheSameWeightsAndBatches) {
  if (!reference_python()) GTEST_SKIP() << "needs the reference packages: scripts/test --reference";
  const Words measured{"+metrics=[f1,auc]"};
  const std::map<std::string, Words> runs{
      {"plateau", measured + rmsprop + plateau +
                      Words{"+optimizer.momentum=0.5", "+optimizer.centered=true", "+optimizer.weight_decay=0.01",
                            "+schedule.threshold=0.2", "+schedule.cooldown=1", "+schedule.min_lr=0.002"}},
      {"accumulated",
       measured + Words{"optimizer.decay_vectors=true", "optimizer.lr=0.02", "micro_batch_size=3", "clip_norm=0.3",
                        "+callbacks=ema", "callbacks.ema.decay=0.8", "+callbacks.ema.warmup=false"}},
      {"pair", pair + Words{"optimizer=adam", "micro_batch_size=4",
                            "+optimizers.right.optimizer={_target_:torch.optim.RMSprop,alpha:0.9}"}}};
  expect_as_in_pytorch(runs);
  for (const std::string ranks : {"1", "2"}) EXPECT_EQ(column("plateau" + ranks, "lr").back(), 0.002);
}

TEST_F(Module, MatchesPyTorchsAutocastAndGradScaler) {
  if (!reference_python()) GTEST_SKIP() << "needs the reference packages: scripts/test --reference";
  // With 16 examples, a sum's gradient rounds as a mean's does.
  const Words mixed_precision{"+metrics=[f1,auc]", "batch_size=16", "optimizer=sgd", "clip_norm=0.5"};
  expect_as_in_pytorch({{"bfloat", mixed_precision + Words{"dtype=bfloat16"}},
                        {"half", mixed_precision + overflowing + Words{"micro_batch_size=4"}},
                        {"pair", pair + overflowing + Words{"batch_size=16", "optimizer=adam"}}});
  for (const std::string run : {"half1", "half2", "pair1", "pair2"}) {
    const Numbers scales = column(run, "loss_scale");
    EXPECT_GT(results(run).at("skipped_steps"), 1) << run;
    EXPECT_FALSE(std::ranges::is_sorted(scales, std::greater())) << run;
  }
}

TEST_F(Module, ResumesExactlyWithItsLossScale) {
  expect_exact_resume(overflowing + Words{"ladon.nprocs=3", "+network.dropout=0.2", "micro_batch_size=2"});
  const double skipped = results("whole").at("skipped_steps");
  EXPECT_GT(skipped, column("whole", "skipped_steps").at(9));
  EXPECT_EQ(static_cast<double>(column("whole", "gradient_norm").size()), 20 - skipped);
}

TEST_F(Module, ResumesExactlyInBfloat16AndGoesOnInFloat16) {
  expect_exact_resume({"dtype=bfloat16"});
  succeed({"--resume", "parts", "max_steps=21", "dtype=float16"});
  EXPECT_EQ(column("parts", "loss_scale"), Numbers{65536});
}

TEST_F(Module, UnderAutocastAWeightThatWasFirstUsedWithoutAGradientStillLearns) {
  succeed(mixed("a") + Words{"network._target_=modules.Careless", "+network.mistake=peek", "dtype=bfloat16"});
  EXPECT_EQ(results("a").at("bytes"), 2);
  EXPECT_EQ(results("a").at("test_bytes"), 2);
  EXPECT_LT(column("a", "validation_loss").back(), column("a", "validation_loss").front());
}

TEST_F(Module, PrecisionThatCannotWorkIsRefused) {
  const Words careless{"network._target_=modules.Careless", "dtype=float16", "max_steps=50"};
  expect_failure(mixed("a") + careless + Words{"+network.mistake=root"}, 1,
                 "at step 31: the gradients are not finite even at a loss scale of 6.1e-05");
  expect_failure(mixed("b") + careless + Words{"+network.mistake=double"}, 2, "'layer.weight' is of the type Double");
  expect_failure(smoke("c") + Words{"dtype=float16"}, 2, "float16 needs a torch::nn::Module as the network");
  expect_failure(mixed("d") + Words{"cudnn.benchmark=true", "+deterministic_behavior=true"}, 2,
                 "which deterministic_behavior rules out");
}

TEST_F(Module, SettingsOfAnotherDeviceOrDtypeGetAWarning) {
  const std::string log = succeed(mixed("a") + Words{"cudnn.benchmark=true", "+loss_scaling.init_scale=8"});
  EXPECT_PRED2(contains, log, "cudnn.benchmark has no effect on the device cpu");
  EXPECT_PRED2(contains, log, "loss_scaling has no effect, since dtype is not float16");
  EXPECT_FALSE(contains(succeed(mixed("b")), "has no effect"));
}

TEST_F(Module, ACheckpointScoresWhatItsRunDid) {
  const Words settings{"+network.dropout=0.3", "+callbacks=ema", "+metrics=auc", "+data.test.noise=0.1"};
  succeed(mixed("a") + settings + two_ranks);
  succeed(mixed("b") + settings + Words{"mode=test", "from_run=a", "batch_size=5"});
  succeed(mixed("c") + settings + Words{"mode=evaluate_all", "from_run=a"});
  EXPECT_NEAR(results("b").at("test_loss"), results("a").at("test_loss"), 1e-6);
  EXPECT_EQ(results("b").at("test_auc"), results("a").at("test_auc"));
  EXPECT_NEAR(results("c").at("step_10/validation_loss"), column("a", "validation_loss").at(1), 1e-6);
}

TEST_F(Module, AParameterWithoutAGradientIsNamedOnce) {
  const std::string log = succeed(mixed("a") + two_ranks);
  EXPECT_PRED2(contains, log, "spare.weight, spare.bias\n");
  EXPECT_EQ(log.find("spare.weight"), log.rfind("spare.weight"));
  EXPECT_FALSE(contains(log, "find_unused_parameters")) << log;
}

TEST_F(Module, FrozenParametersStayAsTheyWere) {
  const Words line{"network._target_=modules.Pair", "monitor=null", "+optimizers={left:{},right:{}}"};
  succeed(mixed("a") + line + Words{"freeze=['.*bias']"} + two_ranks);
  EXPECT_TRUE(contains(dir.read("a/checkpoints/last/optimizer.safetensors"), "left.weight/exp_avg"));
  EXPECT_FALSE(contains(dir.read("a/checkpoints/last/optimizer.safetensors"), "bias"));
  EXPECT_FALSE(dir.has("a/checkpoints/best"));

  succeed(mixed("b") + Words{"freeze=['again.*']"});
  EXPECT_FALSE(contains(dir.read("b/checkpoints/last/optimizer.safetensors"), "shared"));
  expect_failure(mixed("c") + Words{"freeze=[head]"}, 2, "'head' matches no parameter's whole name");
  expect_failure(mixed("d") + Words{"freeze=['*']"}, 2, "'*' is no regular expression");
  expect_failure(mixed("e") + Words{"freeze=['.*']"}, 2, "this leaves no parameter to train");
}

// With three ranks the order of a sum matters.
TEST_F(Module, ResumesExactlyWithEveryKindOfState) {
  expect_exact_resume(rmsprop + plateau + witness +
                      Words{"ladon.nprocs=3", "+network.dropout=0.2", "+data.train.noise=0.1", "+callbacks=ema",
                            "+schedule.threshold=0.5", "micro_batch_size=2", "parallel.bucket_mb=0.0001"});
  EXPECT_LT(column("whole", "lr").back(), 0.005);
}

// The other tests' modules are so small that their gradients travel in one message.
TEST_F(Module, GradientsInBucketsGiveTheSameResults) {
  const Words settings{"ladon.nprocs=2", "+network.dropout=0.2", "micro_batch_size=2", "max_steps=10"};
  succeed(mixed("message") + settings);
  succeed(mixed("buckets") + settings + Words{"parallel.bucket_mb=0.0001"});
  expect_same_outcome("message", "buckets");

  const Words in_turns = pair + two_ranks + Words{"micro_batch_size=2", "max_steps=10"};
  succeed(mixed("pair") + in_turns);
  succeed(mixed("pair_in_buckets") + in_turns + Words{"parallel.bucket_mb=0.000001"});
  expect_same_outcome("pair", "pair_in_buckets");
}

TEST_F(Module, BuffersThatAreTooLargeForTheMessageAreSharedToo) {
  const Words wide{"ladon.nprocs=2", "freeze=['0.*']",
                   "network={_replace_:true,_target_:torch.nn.Sequential,_args_:["
                   "{_target_:torch.nn.Linear,in_features:16,out_features:20000},"
                   "{_target_:torch.nn.BatchNorm1d,num_features:20000,affine:false},"
                   "{_target_:torch.nn.Linear,in_features:20000,out_features:1}]}",
                   "max_steps=2"};
  succeed(smoke("message") + wide);
  succeed(smoke("buckets") + wide + Words{"parallel.bucket_mb=0.0001"});
  expect_same_outcome("message", "buckets");
}

TEST_F(Module, ZeroEndsWithTheBytesOfDdp) {
  const Words busy{"ladon.nprocs=3", "+callbacks=ema", "micro_batch_size=2", "clip_norm=0.5",
                   "parallel.bucket_mb=0.0001"};
  const std::map<std::string, Words> runs{
      {"mixed", mixed("") + overflowing + Words{"+network.dropout=0.2", "+parameter_groups.head.lr=0.1"}},
      {"pair", mixed("") + pair + rmsprop},  // Each optimiser has fewer parameters than there are ranks.
      {"layers", smoke("") + small_gpt2 + Words{"max_steps=6"}}};
  for (const auto& [name, settings] : runs) {
    succeed(settings + busy + Words{"hydra.run.dir=ddp-" + name});
    succeed(settings + busy + Words{"hydra.run.dir=zero-" + name, "parallel=zero"});
    expect_same_outcome("ddp-" + name, "zero-" + name);
  }
}

TEST_F(Module, ZeroLeavesARankItsShareOfTheState) {
  const auto held = [&](const Words& settings) {
    const std::string log = succeed(settings + Words{"parallel=zero", "max_steps=2", "hydra.verbose=true"});
    std::smatch match;
    EXPECT_TRUE(std::regex_search(log, match, std::regex(R"(optimiser's state has (\d+) bytes)"))) << log;
    return std::stod(match.str(1));
  };
  const Words used{"freeze=['spare.*','rare.*']"};
  EXPECT_NEAR(held(mixed("a") + used + two_ranks) / held(mixed("b") + used), 0.5, 0.1);
  EXPECT_NEAR(held(smoke("c") + small_gpt2 + two_ranks) / held(smoke("d") + small_gpt2), 0.5, 0.1);
  expect_failure(mixed("e") + Words{"parallel=zero", "+parallel.stage=2"}, 2, "only the optimiser's state is sharded");
}

TEST_F(Module, ZeroResumesExactly) {
  expect_exact_resume(overflowing + Words{"parallel=zero", "ladon.nprocs=3", "+network.dropout=0.2"});
}

TEST_F(Module, ZeroGoesOnWithOtherRanksOrAsDdp) {
  const Words common{"parallel=zero", "schedule=constant", "optimizer.lr=0.02", "batch_size=12", "max_steps=20"};
  for (const auto& [name, settings] : std::map<std::string, Words>{
           {"layers", smoke("") + small_gpt2 + common},
           {"module", mixed("") + common +
                          Words{"network._target_=modules.Line", "+data.train.has_classes=false",
                                "data.validation=null", "data.test=null"}}}) {
    succeed(settings + Words{"hydra.run.dir=whole-" + name});
    succeed(settings + two_ranks + Words{"hydra.run.dir=" + name, "max_steps=5"});
    succeed({"--resume", name, "max_steps=10", "ladon.nprocs=3"});
    succeed({"--resume", name, "max_steps=15", "ladon.nprocs=1", "parallel._target_=ladon.train.DataParallel"});
    succeed({"--resume", name, "max_steps=20", "ladon.nprocs=2", "parallel._target_=ladon.train.Zero"});
    expect_close(column(name, "loss"), column("whole-" + name, "loss"), 1e-4);
  }
}

TEST_F(Module, RenewedDataResumesExactlyWithinAnEpoch) {
  expect_exact_resume(renewed + two_ranks + witness, "max_steps=5");
  // The two ranks make 30 examples for one epoch, and 42 for the next.
  const Numbers epochs = column("whole", "epoch");
  expect_close({epochs.begin(), epochs.begin() + 8}, {0.4, 0.8, 1, 1 + 2. / 7, 1 + 4. / 7, 1 + 6. / 7, 2, 2.4}, 1e-9);

  succeed(mixed("epochs") + renewed + two_ranks + Words{"max_epochs=2", "checkpoint_every=epoch"});
  EXPECT_EQ(results("epochs").at("steps"), 7);
  EXPECT_EQ(column("epochs", "validation_loss").size(), 2U);
  EXPECT_EQ(checkpoints("epochs"), (Words{"best", "last", "previous", "step_3", "step_7"}));
}

TEST_F(Module, ARateThatIsChangedOnResumingTakesEffect) {
  succeed(mixed("a") + rmsprop + plateau + Words{"+optimizer.lr=0.01", "+schedule.threshold=0.9", "max_steps=10"});
  succeed({"--resume", "a", "max_steps=11", "optimizer.lr=0.1"});
  EXPECT_EQ(column("a", "lr").at(9), 0.01);
  EXPECT_EQ(column("a", "lr").at(10), 0.05);
}

TEST_F(Module, HooksComeInOrder) {
  const Words settings{"data.train.count=18", "max_steps=3", "validate_first=true", "validate_every=epoch"};
  EXPECT_EQ(hooks_in(succeed(mixed("a") + witness + settings)),
            "<train 0><validation 0></validation 0>"
            "<epoch 0><step 0></step 1><step 1></step 2></epoch 2><validation 2></validation 2>"
            "<epoch 2><step 2></step 3></epoch 3><validation 3></validation 3></train 3><test 3></test 3>");
  EXPECT_EQ(column("a", "step"), (Numbers{0, 1, 2, 3}));
  EXPECT_EQ(results("a").at("epochs"), 2);

  succeed(mixed("b") + Words{"data.train.count=24", "max_steps=9", "validate_every=2epochs", "log_every=100"});
  EXPECT_EQ(column("b", "step"), (Numbers{4, 8, 9}));
  expect_failure(mixed("c") + Words{"validate_every=0epochs"}, 2, "or a number of epochs such as 2epochs");
}

TEST_F(Module, ACallbackInOneRankStopsAllOfThemForGood) {
  const Words command = mixed("a") + witness + two_ranks + Words{"+callbacks.witness.last_step=7"};
  EXPECT_PRED2(contains, succeed(command), "Stopping early: ${enough}");
  EXPECT_EQ(column("a", "validation_nearness"), (Numbers{-5, -3}));
  succeed({"--resume", "a"});
  EXPECT_EQ(results("a").at("steps"), 7);
  succeed({"--resume", "a", "callbacks.witness.last_step=9"});
  EXPECT_EQ(results("a").at("steps"), 9);
}

TEST_F(Module, BestPatienceAndPlateausFollowAnyMetricInEitherDirection) {
  const Words settings = witness + plateau + Words{"monitor=validation_nearness", "optimizer.lr=0.01", "patience=2"};
  const Words rising = settings + Words{"direction=maximize", "max_steps=40"};
  succeed(mixed("a") + rising + Words{"max_steps=15"});
  succeed({"--resume", "a", "max_steps=40"});
  EXPECT_EQ(results("a").at("best_step"), 10);
  EXPECT_EQ(results("a").at("test_step"), 10);
  EXPECT_EQ(results("a").at("steps"), 20);
  EXPECT_EQ(results("a").at("lr"), 0.005);

  succeed(mixed("b") + settings + Words{"direction=minimize", "patience=null"});
  EXPECT_EQ(results("b").at("best_step"), 20);
  EXPECT_EQ(results("b").at("best_validation_nearness"), -10);

  expect_failure(mixed("c") + settings, 2, "should validation_nearness rise or fall?");
  expect_failure(mixed("d") + rising + Words{"+schedule.mode=min"}, 2, "this schedule would do the opposite");
  expect_failure(mixed("e") + Words{"monitor=validation_acuracy", "direction=maximize"}, 1,
                 "there is no metric 'validation_acuracy' to monitor\n  did you mean 'validation_accuracy'?");
}

TEST_F(Module, ASweepRanksItsJobsByTheMonitor) {
  succeed(experiment("mixed", "unused") + witness +
          Words{"-m", "monitor=validation_nearness", "direction=maximize", "max_steps=2,9,4", "hydra.sweep.dir=a"});
  EXPECT_TRUE(std::regex_search(succeed({"--report", "a"}), std::regex(R"(-1\b[^]*-6\b[^]*-8\b)")));
}

TEST_F(Module, ThroughputStaysOutOfWhatMustResumeExactly) {
  expect_exact_resume({"+callbacks=throughput", "callbacks.throughput.every=8"});
  const std::regex rows(R"(step,step_seconds,examples_per_second\n8,.+,.+\n10,.+,.+\n16,.+,.+\n20,.+,.+\n)");
  EXPECT_TRUE(std::regex_match(dir.read("parts/throughput.csv"), rows)) << dir.read("parts/throughput.csv");
}

TEST_F(Module, FloatTargetsGetTheSquaredErrorWithoutBroadcasting) {
  const Words line{"network._target_=modules.Line", "optimizer=sgd", "max_steps=100", "data.test=null"};
  succeed(mixed("a") + line + Words{"+data.train.has_classes=false", "+data.validation.has_classes=false"});
  EXPECT_LT(results("a").at("validation_loss"), 1e-3);

  const Words ragged = line + Words{"data.validation=null", "~data.train"};
  succeed(mixed("b") + ragged + Words{"+data.train._target_=modules.Padded"});
  EXPECT_LT(results("b").at("loss"), 1e-3);
  expect_failure(mixed("c") + ragged + Words{"+data.train._target_=modules.Ragged"}, 1,
                 "data.train: at step 1: in making a batch: 'inputs' has the shape");
}

TEST_F(Module, ADataSetKeepsLibtorchsTransforms) {
  succeed(mixed("a") + Words{"network._target_=modules.Line", "optimizer=sgd", "max_steps=100", "~data.train",
                             "~data.validation", "~data.test", "+data.train._target_=modules.Stacked",
                             "+data.validation._target_=modules.Mapped", "+data.test._target_=modules.Padded"});
  EXPECT_LT(results("a").at("validation_loss"), 1e-3);
  EXPECT_LT(results("a").at("test_loss"), 1e-3);
}

TEST_F(Module, ACallbacksMetricCanBeMonitoredWithoutValidationData) {
  const Words settings{"data.validation=null", "monitor=validation_nearness", "direction=maximize", "patience=1"};
  succeed(mixed("a") + renewed + witness + plateau + settings);
  EXPECT_EQ(results("a").at("best_step"), 10);
  EXPECT_EQ(results("a").at("steps"), 15);
  expect_failure(mixed("b") + settings, 1, "there is no metric 'validation_nearness' to monitor");
}

TEST_F(Module, AChainOfLayersIsToldOfItsMistakesToo) {
  const auto wrapped = [&](const std::string& mistake) {
    return smoke(mistake) + Words{"~network", "+network={_target_:modules.Wrapped,mistake:" + mistake + "}"};
  };
  EXPECT_PRED2(contains, succeed(wrapped("spare")), "These weights got no gradient in the first step: spare\n");
  expect_failure(wrapped("own"), 1, "the loss depends on none of the model's weights");
  const RunResult result = run(wrapped("shape"));
  EXPECT_PRED2(contains, result.err, "network: at step 1: mat1 and mat2 shapes cannot be multiplied");
  EXPECT_FALSE(contains(result.err, "frame #")) << result.err;
}

TEST_F(Module, LearnsFromTheShippedData) {
  succeed(smoke("a") + Words{"~network", "+network={_target_:modules.Mixed,inputs:4}", "data.features=4",
                             "data.classes=3", "max_steps=200", "eval_examples=50"});
  EXPECT_GT(results("a").at("test_accuracy"), 0.6);
}

TEST_F(Module, AChainOfLayersGetsMetricsCallbacksAndTorchsNames) {
  const Words settings = rmsprop + plateau + Words{"data.classes=3", "+metrics=[f1,auc]", "+schedule.threshold=0.9"};
  succeed(smoke("a") + settings);
  succeed(smoke("b") + settings + two_ranks + Words{"parallel=pipeline", "max_steps=20"});
  succeed({"--resume", "b", "max_steps=40"});
  for (const char* metric : {"lr", "validation_f1", "validation_auc"}) {
    expect_close(column("b", metric), column("a", metric), 1e-3);
  }
  succeed(smoke("c") + settings + Words{"+callbacks=ema"});
  EXPECT_EQ(column("c", "loss"), column("a", "loss"));
  EXPECT_NE(column("c", "validation_loss"), column("a", "validation_loss"));
}

TEST_F(Module, WhatCannotBeCombinedIsRefusedByName) {
  expect_failure(mixed("a") + Words{"parallel=pipeline"}, 2,
                 "ladon.train.Pipeline trains a chain of layers, and modules.Mixed is a torch::nn::Module");
  expect_failure(smoke("b") + Words{"parallel=pipeline", "+callbacks=ema"}, 1,
                 "callbacks.ema: in on_train_start after step 0: this needs all weights in each rank");
  expect_failure(mixed("c") + Words{"network._target_=ladon.train.Mlp"}, 2,
                 "data: this needs a torch::nn::Module as the network, and ladon.train.Mlp is a chain of layers");
  expect_failure(mixed("d") + Words{"+optimizers.head={}"}, 2, "the parameter 'first.weight' has no optimiser");
  expect_failure(mixed("e") + Words{"+optimizers={head:{},all:{parameters:['.*']}}"}, 2,
                 "the parameter 'head.weight' belongs to both head and all");
  expect_failure(mixed("f") + plateau + Words{"data.validation=null"}, 2, "needs examples to validate on");
}

TEST_F(Module, AFailureNamesItsStepAndItsKeyWithoutStackFrames) {
  const std::map<std::string, std::string> messages{
      {"size", "network: cannot build modules.Careless: "},
      {"late", "network: at step 7: mat1 and mat2 shapes cannot be multiplied (12x2 and 12x2)\n"},
      {"name", "network: at step 1: the batch has no tensor 'input'"},
      {"vector", "network: at step 1: the loss must be one number, and has the shape [12, 2]"},
      {"shape", "network: at step 1: the outputs have the shape [12, 2], but the targets [12]"},
      {"detach", "network: at step 1: the loss depends on none of the parameters that it should train"},
      {"optimizer", "network: at step 1: the config's `optimizers` has no entry 'other'"},
      {"log", "network: at step 1: cannot log 'lr'"},
      {"idle", "network: at step 1: the module's step did not call minimize"}};
  const Words careless{"network._target_=modules.Careless"};
  for (const auto& [mistake, message] : messages) {
    const RunResult result = run(mixed(mistake) + careless + Words{"+network.mistake=" + mistake});
    EXPECT_EQ(result.status, 1) << mistake;
    EXPECT_PRED2(contains, result.err, message);
    EXPECT_FALSE(contains(result.out + result.err, "frame #")) << result.err;
  }
  expect_failure(mixed("ranks") + careless + two_ranks + Words{"+network.mistake=detach"}, 1, messages.at("detach"));
  expect_failure(mixed("data") + Words{"+data.train.broken=17"}, 1,
                 "data.train: at step 1: in example 17: the file is gone");
  expect_failure(mixed("metric") + careless + Words{"+network.mistake=none", "+metrics=f1"}, 1,
                 "metrics.f1: in an evaluation: this metric was shown no example");
}

TEST_F(Module, TheExamplesLearn) {
  succeed(experiment("spirals", "spirals"));
  EXPECT_GT(results("spirals").at("test_accuracy"), 0.95);
  succeed(experiment("gan", "gan") + Words{"validate_first=true"});
  EXPECT_GT(column("gan", "validation_distance").front(), 2);
  EXPECT_LT(results("gan").at("test_distance"), 0.3);
}

TEST_F(Module, TheSampleScoresAlikeInItsRunAndFromItsCheckpoint) {
  if (!shared_dir()) GTEST_SKIP() << "needs the shared test data";
  succeed(experiment("lab", "a") + two_ranks);
  succeed(experiment("lab", "b") + Words{"mode=test", "from_run=a"});
  EXPECT_GT(results("a").at("test_accuracy"), 0.95);
  EXPECT_NEAR(results("b").at("test_loss"), results("a").at("test_loss"), 1e-6);
}

}  // namespace
}  // namespace ladon::test
