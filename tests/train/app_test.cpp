#include <algorithm>

#include "tests/train/support.h"

namespace ladon::test {
namespace {

TEST_F(Train, TheSmokeRunLearnsAndLeavesItsCheckpoints) {
  succeed(smoke("a"));
  const Numbers losses = column("a", "validation_loss");
  ASSERT_EQ(losses.size(), 4U);
  EXPECT_LT(losses.back(), losses.front() * 0.8);
  EXPECT_EQ(column("a", "loss").size(), 40U);
  EXPECT_EQ(results("a").at("loss"), column("a", "loss").back());
  EXPECT_EQ(results("a").at("best_validation_loss"), std::ranges::min(losses));
  EXPECT_EQ(checkpoints("a"), (Words{"best", "last", "previous", "step_20", "step_30", "step_40"}));
  EXPECT_EQ(weights("a", "previous"), weights("a", "step_30"));
  EXPECT_EQ(run_program({"/usr/bin/env", "sha256sum", "-c", "SHA256SUMS"}, {dir.path() / "a/checkpoints/last"}).status,
            0);
}

TEST_F(Train, TestsTheBestTheLastOrANamedCheckpointAndEvaluatesThemAll) {
  // So few examples are soon learnt by heart, and the best checkpoint is not the last.
  const Words overfit{"data.train_size=8", "data.noise=1", "optimizer.lr=0.02", "keep_checkpoints=null"};
  succeed(smoke("a") + overfit);
  const auto trained = results("a");
  ASSERT_LT(trained.at("best_step"), 40);

  succeed(smoke("all") + overfit + Words{"mode=evaluate_all", "from_run=a"});
  const auto all = results("all");
  expect_close({all.at("step_10/validation_loss"), all.at("step_20/validation_loss"), all.at("step_30/validation_loss"),
                all.at("last/validation_loss")},
               column("a", "validation_loss"), 0);
  EXPECT_EQ(all.at("best/test_loss"), trained.at("test_loss"));
  EXPECT_NE(all.at("last/test_loss"), trained.at("test_loss"));

  succeed(smoke("named") + overfit + Words{"mode=test", "checkpoint=a/checkpoints/step_30"});
  EXPECT_EQ(results("named").at("loss"), all.at("step_30/test_loss"));
  succeed(smoke("best") + overfit + Words{"mode=test", "from_run=a"});
  EXPECT_EQ(results("best").at("loss"), trained.at("test_loss"));
  EXPECT_FALSE(dir.has("best/checkpoints"));
  succeed({"--resume", "a", "checkpoint=last"});
  EXPECT_EQ(results("a").at("test_loss"), all.at("last/test_loss"));

  const std::string table = dir.read("a/metrics.csv");
  succeed({"--resume", "a", "mode=test", "checkpoint=last"});
  EXPECT_EQ(results("a").at("loss"), all.at("last/test_loss"));
  EXPECT_EQ(dir.read("a/metrics.csv"), table);
  expect_failure({"--resume", "a", "checkpoint=step_3"}, 2, "did you mean 'step_30'?");
}

TEST_F(Train, StartsFromACheckpointsWeightsIfTheyFit) {
  succeed(smoke("a"));
  const Words from_a{"init_from=a/checkpoints/last", "max_steps=0"};
  succeed(smoke("b") + from_a);
  EXPECT_EQ(weights("b"), weights("a"));
  expect_failure(smoke("c") + from_a + Words{"network.hidden_sizes=[64,32]"}, 2,
                 "the checkpoint a/checkpoints/last does not fit this job: the tensor 'layers.1.weight' has the shape "
                 "[64, 64], expected [32, 64]");
  expect_failure(smoke("c") + from_a + Words{"network.hidden_sizes=[64]"}, 2,
                 "has no use for the tensor 'layers.2.bias'");
}

TEST_F(Train, TheNameLabelsTheRunSetsItsSeedAndCanQuietIt) {
  EXPECT_PRED2(contains, succeed(smoke("named") + Words{"name='base@7!'"}), "Training base with the seed 7");
  succeed(smoke("seeded") + Words{"seed=7", "log_every=4"});
  succeed(smoke("other") + Words{"name=base@8"});
  EXPECT_EQ(weights("named"), weights("seeded"));
  EXPECT_NE(weights("named"), weights("other"));
  EXPECT_EQ(column("named", "step"), (Numbers{10, 20, 30, 40}));
  EXPECT_EQ(column("seeded", "step"), (Numbers{4, 8, 10, 12, 16, 20, 24, 28, 30, 32, 36, 40}));
  expect_failure(smoke("x") + Words{"name=base@seven"}, 2, "expected a seed after the @, as in base@7, found 'seven'");
  expect_failure(smoke("x") + Words{"name=base@7", "seed=8"}, 2, "sets the seed 7, but seed is 8");
}

TEST_F(Train, StopsEarlyOnEveryRankAndStaysStopped) {
  const Words settings{"ladon.nprocs=2", "max_steps=1000", "patience=2", "min_improvement=10", "keep_checkpoints=0"};
  EXPECT_PRED2(contains, succeed(smoke("a") + settings), "Stopping early: 2 validations in a row did not improve");
  EXPECT_EQ(results("a").at("steps"), 30);
  EXPECT_EQ(results("a").at("best_validation_loss"), std::ranges::min(column("a", "validation_loss")));
  EXPECT_EQ(checkpoints("a"), (Words{"best", "last", "previous"}));
  succeed({"--resume", "a"});
  EXPECT_EQ(results("a").at("steps"), 30);
}

TEST_F(Train, ResumingWithChangesKeepsTheBestAndTheUsersCopies) {
  succeed(smoke("a") + Words{"keep_checkpoints=1"});
  const std::string best = weights("a", "best");
  const std::string rows = dir.read("a/metrics.csv");
  std::filesystem::copy(dir.path() / "a/checkpoints/best", dir.path() / "a/checkpoints/paper_1");

  EXPECT_EQ(run({"--resume", "a", "max_steps=80", "optimizer.lr=1e20"}).status, 1);
  EXPECT_EQ(dir.read("a/metrics.csv"), rows);

  // With no learning, later weights are no better, however few examples they are judged on.
  const std::string log = succeed({"--resume", "a", "max_steps=50", "optimizer.lr=0", "eval_examples=4"});
  EXPECT_PRED2(contains, log, "now validate at");
  EXPECT_EQ(weights("a", "best"), best);
  EXPECT_LE(results("a").at("best_step"), 40);
  EXPECT_EQ(weights("a", "paper_1"), best);
}

TEST_F(Train, TestingAnotherModelsWeightsWarns) {
  succeed(smoke("a"));
  EXPECT_PRED2(contains, succeed(smoke("b") + Words{"mode=test", "from_run=a", "network.activation=tanh"}),
               "mlp.json describes");
  EXPECT_FALSE(contains(succeed(smoke("c") + Words{"mode=test", "from_run=a"}), "describes"));
}

TEST_F(Train, TheScheduleSetsEachStepsRateAndEpochsCanEndTheRun) {
  succeed(smoke("a") + Words{"schedule=step", "schedule.steps=2", "schedule.then.every=2", "schedule.then.gamma=0.5",
                             "optimizer.lr=0.5", "data.train_size=64", "max_epochs=3.25"});
  EXPECT_EQ(column("a", "lr"), (Numbers{0.25, 0.5, 0.5, 0.5, 0.25, 0.25, 0.125}));
  EXPECT_EQ(results("a").at("epoch"), 3.5);
}

TEST_F(Train, Bfloat16StaysNearFloat32) {
  const Words llama{"network=llama", "data=tokens", "max_steps=10", "batch_size=4", "eval_examples=8"};
  succeed(smoke("exact") + llama);
  succeed(smoke("rounded") + llama + Words{"dtype=bfloat16"});
  expect_close(column("rounded", "loss"), column("exact", "loss"), 0.01);
  EXPECT_NE(column("rounded", "loss"), column("exact", "loss"));
  EXPECT_EQ(weights("rounded").size(), weights("exact").size());
}

TEST_F(Train, DivergedWeightsNeverReachACheckpoint) {
  expect_failure(smoke("a") + Words{"optimizer=sgd", "optimizer.lr=100", "checkpoint_every=1"}, 1,
                 "training has diverged: at step ");
  succeed({"--resume", "a", "mode=test", "checkpoint=step_1"});
  EXPECT_GT(results("a").at("loss"), 0);
}

TEST_F(Train, PartsThatDoNotFitEachOtherAreNamed) {
  expect_failure(smoke("a") + Words{"network=llama"}, 2, "a language model learns from tokens, and this data has none");
  expect_failure(smoke("a") + Words{"data=tokens"}, 2, "an MLP learns from rows of numbers, and this data is tokens");
  expect_failure(smoke("a") + Words{"objective={_target_: ladon.train.CrossEntropy}"}, 2,
                 "cross-entropy needs classes as targets, and these are numbers");
  expect_failure(smoke("a") + Words{"patience=1", "data.validation_size=0"}, 2,
                 "stopping early needs examples to validate on");
  expect_failure(smoke("a") + Words{"mode=test"}, 2, "checkpoint=null tests the weights that training starts from");
  expect_failure(smoke("a") + Words{"ladon.nprocs=2", "batch_size=1"}, 2, "a batch of 1 cannot be split over 2 ranks");
}

TEST_F(Train, APluginCanReplaceEveryPart) {
  dir.write("conf/own.yaml", R"(
ladon: {app: train, nprocs: 2}
trainer: {max_steps: 2, batch_size: 4}
data: {_target_: own.Fives}
network: {_target_: own.Scale, spare_weight: false}
objective: {_target_: own.AbsoluteError}
optimizer: {_target_: own.Strides}
schedule: {_target_: own.Quarter}
parallel: {_target_: own.Delegate, to: {_target_: ladon.train.DataParallel}}
)");
  succeed({"-cp", "conf", "-cn", "own", "hydra.run.dir=a"});
  succeed({"--resume", "a", "trainer.max_steps=4"});
  EXPECT_EQ(column("a", "loss"), (Numbers{4, 3.75, 3.25, 2.5}));
  expect_failure({"-cp", "conf", "-cn", "own", "network.spare_weight=true"}, 1, "a weight got no gradient");
}

TEST_F(Train, NammEvolvesOnAModelThatWasTrainedHere) {
  const std::string records = source_dir() / "data/surnames/train.jsonl";
  succeed(smoke("gpt2") + Words{"network=gpt2", "network.hidden_size=16", "network.positions=256", "data=jsonl",
                                "data.train=" + records, "data.template='{context}'", "max_steps=2", "batch_size=2",
                                "eval_examples=2"});
  const Words evolve{"model.name=gpt2/checkpoints/best", "max_iters=0", "samples_batch_size=1",
                     "eval_samples_batch_size=2"};
  succeed(smoke("policy", "namm") + evolve);
  EXPECT_GT(results("policy").at("test_tokens"), 100);
  EXPECT_LE(results("policy").at("test_cache_size"), 32);
}

}  // namespace
}  // namespace ladon::test
