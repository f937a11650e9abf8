#include <cmath>

#include <ladon/codec.h>
#include <ladon/formats.h>

#include "tests/train/support.h"

namespace ladon::test {
namespace {

constexpr double rounding = 1e-4;

// The masks of dropout follow the micro-batch, so even they are the same.
TEST_F(Train, AnyRanksAndStagesGiveTheLossesAndGradientsOfOneProcess) {
  const Words settings = small_gpt2 + Words{"max_steps=10"};
  succeed(smoke("alone") + settings);
  const std::map<std::string, Words> variants{
      {"2", {"ladon.nprocs=2", "parallel.bucket_mb=0.002"}},
      {"4", {"ladon.nprocs=4"}},
      {"2-stages", {"ladon.nprocs=2", "parallel=pipeline", "parallel.stage_layers=[3,1]"}},
      {"4-stages", {"ladon.nprocs=4", "parallel=pipeline", "parallel.recompute=true"}}};
  for (const auto& [name, changes] : variants) {
    SCOPED_TRACE(name);
    succeed(smoke(name) + settings + changes);
    for (const char* metric : {"loss", "gradient_norm", "validation_loss"}) {
      expect_close(column(name, metric), column("alone", metric), rounding);
    }
    EXPECT_EQ(weights(name).size(), weights("alone").size());
  }
}

TEST_F(Train, UnevenSharesAreWeighedAndTheStagesStatisticsAreMerged) {
  const Words settings{"batch_size=7", "max_steps=10", "data.validation_size=2", "data.classes=3"};
  succeed(smoke("alone") + settings);
  succeed(smoke("ranks") + settings + Words{"ladon.nprocs=3", "micro_batch_size=2"});
  succeed(smoke("stages") + settings + Words{"ladon.nprocs=3", "parallel=pipeline", "micro_batch_size=4"});
  for (const char* metric : {"loss", "accuracy", "gradient_norm", "validation_loss"}) {
    expect_close(column("ranks", metric), column("alone", metric), rounding);
    expect_close(column("stages", metric), column("alone", metric), rounding);
  }
  const auto merged = results("stages");
  EXPECT_NEAR(std::hypot(merged.at("stage_0_gradient_norm"), merged.at("stage_1_gradient_norm"),
                         merged.at("stage_2_gradient_norm")),
              results("alone").at("gradient_norm"), rounding);
}

TEST_F(Train, AccumulationCommunicatesOncePerStep) {
  EXPECT_PRED2(contains, succeed(smoke("a") + Words{"ladon.nprocs=2", "micro_batch_size=4", "hydra.verbose=true"}),
               "Passes in a step: 4; collectives: 1\n");
}

TEST_F(Train, AnAsynchronousPipelineGivesTheSameWheneverItEmpties) {
  const Words settings = small_gpt2 + Words{"max_steps=10", "parallel=async_pipeline", "micro_batch_size=4"};
  succeed(smoke("full") + settings + Words{"ladon.nprocs=4"});
  succeed(smoke("emptied") + settings + Words{"ladon.nprocs=4", "parallel.drain_every=3", "parallel.recompute=true"});
  expect_same_outcome("full", "emptied");
  succeed(smoke("alone") + settings);
  expect_close(column("full", "loss"), column("alone", "loss"), rounding);
}

TEST_F(Train, APipelineThatDoesNotFitTheModelIsRefused) {
  const Words pipeline = smoke("a") + Words{"parallel=pipeline"};
  expect_failure(pipeline + Words{"ladon.nprocs=2", "network.hidden_sizes=[]"}, 2,
                 "the model has 1 layers, too few for a stage on each of 2 ranks");
  expect_failure(pipeline + Words{"parallel.stage_layers=[1,2]"}, 2,
                 "parallel.stage_layers: expected 1 numbers, one for each rank, that add up to the model's 3 layers");
}

// reference.py trains each run again in PyTorch, from the same first weights, and loads its result in transformers.
TEST_F(Train, MatchesPyTorchOnTheSameWeightsAndBatches) {
  if (!reference_python()) GTEST_SKIP() << "needs the reference packages: scripts/test --reference";
  std::string rows = "a,b,y\n";
  std::string records;
  const Words names{" Ada", " Ben Cruz", " Eva Ito left.", " The road looks cold."};
  for (std::size_t i = 0; i < 23; ++i) {
    const auto x = static_cast<double>(i);
    rows += std::to_string(std::sin(x)) + "," + std::to_string(std::cos(3 * x)) + "," + std::to_string(i % 3) + "\n";
    records += R"({"q": "Notes:)" + names[i % 3] + R"(", "a": ")" + names[i % 4] + "\"}\n";
  }
  dir.write("rows.csv", rows);
  dir.write("records.jsonl", records);
  const Words common{"shuffle=false", "batch_size=10", "data.validation_fraction=0", "schedule.steps=3"};
  const Words table{"data=csv", "data.train=rows.csv", "data.target=y", "data.standardize=false"};
  const Words text{"data=jsonl", "data.train=records.jsonl", "data.template='{q}'", "data.completion='{a}'",
                   "network.hidden_size=16"};
  const std::map<std::string, Words> runs{
      {"sgd", table + Words{"data.task=regression", "optimizer=sgd", "optimizer.nesterov=true",
                            "optimizer.weight_decay=0.1", "ladon.nprocs=4"}},
      {"adam", table + Words{"data.task=classification", "optimizer=adam", "optimizer.weight_decay=0.1"}},
      {"llama", text + Words{"network=llama", "network.tied_embeddings=false", "optimizer.weight_decay=0.5",
                             "clip_norm=0.5", "micro_batch_size=2", "ladon.nprocs=2"}},
      {"gpt2",
       text + Words{"network=gpt2", "optimizer=sgd", "clip_norm=0.5", "parallel=async_pipeline", "ladon.nprocs=2"}}};

  Words command{*reference_python(), source_dir() / "tests/train/reference.py"};
  for (const auto& [name, settings] : runs) {
    succeed(smoke(name + "-first") + common + settings + Words{"max_steps=0", "ladon.nprocs=1"});
    succeed(smoke(name) + common + settings + Words{"max_steps=12"});
    command.push_back(name);
  }
  const RunResult reference = run_program(command, options());
  ASSERT_EQ(reference.status, 0) << reference.err;
  const Config expected(parse_json(reference.out));
  for (const auto& [name, settings] : runs) {
    SCOPED_TRACE(name);
    for (const char* metric : {"loss", "gradient_norm", "lr"}) {
      expect_close(column(name, metric), expected[name].get<Numbers>(metric), rounding);
    }
    EXPECT_LT(expected[name].get<double>("weight_error"), 1e-3 * expected[name].get<double>("weight_change"));
  }
}

}  // namespace
}  // namespace ladon::test
