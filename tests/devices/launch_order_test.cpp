// Every strategy, on the backend of lockstep.cpp.

#include <map>

#include "tests/train/support.h"

namespace ladon::test {
namespace {

class LaunchOrder : public Train {
 protected:
  // Each run trains, validates, writes checkpoints and tests.
  void expect_same_as_alone(const Words& job, const std::string& metric, const std::map<std::string, Words>& variants) {
    const Words common = job + Words{"max_steps=6", "validate_every=4", "checkpoint_every=4"};
    succeed(common + Words{"hydra.run.dir=alone"});
    for (const auto& [name, changes] : variants) {
      SCOPED_TRACE(name);
      succeed(common + changes + Words{"hydra.run.dir=" + name, "backend=lockstep", "ladon.rank_timeout_s=120"});
      expect_close(column(name, metric), column("alone", metric), 1e-4);
    }
  }
};

TEST_F(LaunchOrder, DdpZeroAndThePipelineKeepNcclsRules) {
  expect_same_as_alone(smoke("") + small_gpt2, "loss",
                       {{"ddp", {"ladon.nprocs=2", "parallel.bucket_mb=0.002"}},
                        {"zero", {"ladon.nprocs=2", "parallel=zero"}},
                        {"pipeline", {"ladon.nprocs=3", "parallel=pipeline"}}});
}

// The four stages are more than a step's micro-batches, and the three are fewer.
TEST_F(LaunchOrder, TheAsynchronousPipelineKeepsNcclsRules) {
  expect_same_as_alone(smoke("") + small_gpt2 + Words{"parallel=async_pipeline"}, "loss",
                       {{"3", {"ladon.nprocs=3", "parallel.recompute=true"}}});
  const Words long_pipeline =
      smoke("4") + small_gpt2 + Words{"parallel=async_pipeline", "micro_batch_size=4", "max_steps=6", "ladon.nprocs=4"};
  succeed(long_pipeline + Words{"backend=lockstep", "ladon.rank_timeout_s=120"});
  EXPECT_EQ(column("4", "loss").size(), 6);
}

TEST_F(LaunchOrder, AModuleWithTwoOptimizersKeepsNcclsRules) {
  const Words job{"network._target_=modules.Pair", "monitor=validation_right_loss", "+optimizers={left:{},right:{}}"};
  expect_same_as_alone(experiment("mixed", "") + job, "right_loss",
                       {{"zero", {"ladon.nprocs=2", "parallel=zero", "micro_batch_size=4"}}});
}

// The ranks differ in the parameters that they use, and all share buffers and a loss scale.
TEST_F(LaunchOrder, AModuleWithUnusedParametersKeepsNcclsRules) {
  const Words job{"ladon.nprocs=2", "parallel.bucket_mb=0.0001", "dtype=float16", "+metrics=[f1]", "max_steps=10"};
  succeed(experiment("mixed", "gloo") + job);
  succeed(experiment("mixed", "lockstep") + job + Words{"backend=lockstep", "ladon.rank_timeout_s=120"});
  expect_same_outcome("gloo", "lockstep");
}

}  // namespace
}  // namespace ladon::test
