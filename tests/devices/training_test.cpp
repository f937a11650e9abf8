#include <cstdlib>
#include <map>

#include "tests/devices/devices.h"

namespace ladon::test {
namespace {

const Words short_run{"schedule=constant", "max_steps=10", "validate_every=5", "checkpoint_every=5"};
const Words few_examples{"data.train_size=64", "data.validation_size=16", "data.test_size=16", "batch_size=16"};
const Words deterministic{"+deterministic_behavior=true"};

std::string first_visible_gpu() {
  const char* listed = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string all = listed != nullptr ? listed : "0";
  return all.substr(0, all.find(','));
}

class Training : public OnDevice {
 protected:
  Words mlp() const { return smoke("") + short_run + few_examples + Words{"data.classes=3"}; }
  Words llama() const { return smoke("") + short_run + few_examples + Words{"network=llama", "data=tokens"}; }
  Words module() const { return experiment("mixed", "") + short_run + Words{"+metrics=[f1,auc]", "+callbacks=[ema]"}; }
  static Words in(const std::string& run) { return {"hydra.run.dir=" + run}; }

  // The reference takes another way to the same numbers, so that the comparison also means something on the CPU.
  void expect_the_cpus_results(const Words& job, const Words& otherwise) const {
    succeed(job + otherwise + in("reference"));
    const std::string log = succeed_on_device(job + in("device"));
    for (const char* metric : {"loss", "gradient_norm", "validation_loss"}) {
      SCOPED_TRACE(metric);
      expect_close(column("device", metric), column("reference", metric), 2e-3);
    }
    EXPECT_LT(column("device", "validation_loss").back(), column("device", "validation_loss").front());
    EXPECT_EQ(contains(log, "resumes exactly only with +deterministic_behavior=true"), !device().is_cpu());
  }

  void expect_exact_resume(const Words& job) const {
    EXPECT_FALSE(contains(succeed_on_device(job + deterministic + in("whole")), "exactly only with"));
    succeed_on_device(job + deterministic + in("resumed") + Words{"max_steps=5"});
    EXPECT_PRED2(contains, succeed_on_device({"--resume", "resumed", "max_steps=10"}), "Continuing after step 5\n");
    expect_same_outcome("whole", "resumed");
  }
};

TEST_P(Training, AnMlpLearnsAsOnTheCpu) { expect_the_cpus_results(mlp(), {"micro_batch_size=6"}); }

TEST_P(Training, ALlamaLearnsAsOnTheCpu) {
  expect_the_cpus_results(llama() + Words{"clip_norm=0.5"}, {"micro_batch_size=6"});
}

TEST_P(Training, AModuleLearnsAsOnTheCpu) { expect_the_cpus_results(module(), {"parallel=zero"}); }

TEST_P(Training, ALlamaWithDropoutResumesExactly) { expect_exact_resume(llama() + Words{"network.dropout=0.1"}); }

TEST_P(Training, AModuleWithDropoutResumesExactly) { expect_exact_resume(module() + Words{"+network.dropout=0.1"}); }

LADON_ON_DEVICES(Training, "cpu", "simulated", "cuda");

// The simulated device has neither autocast nor Gloo.
using RealTraining = Training;

TEST_P(RealTraining, SixteenBitsRoundTheLossesButFollowThem) {
  const std::map<std::string, std::pair<Words, Words>> jobs{{"llama", {llama(), {"bfloat16"}}},
                                                            {"module", {module(), {"bfloat16", "float16"}}}};
  for (const auto& [name, job] : jobs) {
    succeed_on_device(job.first + in(name));
    for (const std::string& dtype : job.second) {
      SCOPED_TRACE(testing::Message() << name << " in " << dtype);
      succeed_on_device(job.first + in(name + dtype) + Words{"dtype=" + dtype});
      expect_close(column(name + dtype, "loss"), column(name, "loss"), 0.05);
      EXPECT_NE(column(name + dtype, "loss"), column(name, "loss"));
    }
  }
}

TEST_P(RealTraining, TwoRanksShareOneDevice) {
  RunOptions one_gpu = options();
  one_gpu.env["CUDA_VISIBLE_DEVICES"] = first_visible_gpu();
  const Words job = llama() + Words{"device=" + GetParam(), "max_steps=5"};
  succeed(job + in("alone"));
  for (const std::string strategy : {"zero", "pipeline"}) {
    SCOPED_TRACE(strategy);
    const RunResult result = run_ladon(job + in(strategy) + Words{"ladon.nprocs=2", "parallel=" + strategy}, one_gpu);
    ASSERT_EQ(result.status, 0) << result.err;
    expect_close(column(strategy, "loss"), column("alone", "loss"), 2e-3);
    EXPECT_EQ(contains(result.out, "Gloo carries the tensors, since ranks 0 and 1 share"), device().is_cuda());
  }
  const RunResult refused = run_ladon(job + in("nccl") + Words{"ladon.nprocs=2", "backend=nccl"}, one_gpu);
  EXPECT_EQ(refused.status, 2);
  EXPECT_PRED2(contains, refused.err, device().is_cuda() ? "share a device, which NCCL refuses" : "NCCL");
}

LADON_ON_DEVICES(RealTraining, "cpu", "cuda");

class Waiting : public Training {
 protected:
  // The second run has two more steps than the first, and is otherwise the same.
  double waits_in_a_step(const Words& job) const {
    const Words common = job + Words{"validate_every=100", "checkpoint_every=100"};
    succeed_on_device(common + in("short") + Words{"max_steps=2"});
    const auto in_short = static_cast<double>(count_waits());
    succeed_on_device(common + in("long") + Words{"max_steps=4"});
    return (static_cast<double>(count_waits()) - 2 * in_short) / 2;
  }
};

TEST_P(Waiting, AStepOfAModelWaitsOnce) { EXPECT_EQ(waits_in_a_step(llama() + Words{"micro_batch_size=4"}), 1); }

TEST_P(Waiting, AStepOfAPipelineWaitsOnce) { EXPECT_EQ(waits_in_a_step(mlp() + Words{"parallel=async_pipeline"}), 1); }

TEST_P(Waiting, AStepOfAModuleWaitsOnceAndForEachScore) {
  const Words line{"network._target_=modules.Line", "+data.train.has_classes=false", "data.validation=null",
                   "data.test=null", "micro_batch_size=4"};
  EXPECT_EQ(waits_in_a_step(experiment("mixed", "") + line), 1 + 3);
}

LADON_ON_DEVICES(Waiting, "simulated");

}  // namespace
}  // namespace ladon::test
