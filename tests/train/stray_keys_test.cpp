// A setting in the wrong place gets a warning, so that nobody trains with the defaults by mistake.

#include "tests/train/support.h"

namespace ladon::test {
namespace {

class StrayKeys : public Train {
 protected:
  /// What --check says about the app `train`, with the experiments of the folder `conf`.
  std::string warnings(const Words& overrides) const {
    dir.write("conf/experiment/other.yaml", "");
    return run(Words{"-cn", "train", "-cd", "conf", "--check"} + overrides).err;
  }
  std::string warnings_for_file(const std::string& text) const {
    dir.write("conf/experiment/mine.yaml", text);
    return warnings({"experiment=mine"});
  }

  const std::string header = "# @package _global_\n";
  const std::string header_advice = "make '# @package _global_' its first line";
};

TEST_F(StrayKeys, AnAddedKeyGetsTheKeyThatItResembles) {
  for (const auto& [added, meant] : {std::pair("+max_step=5", "max_steps"), std::pair("++lr=0.1", "optimizer.lr"),
                                     std::pair("+optimiser=sgd", "optimizer"), std::pair("+Seed=1", "seed")}) {
    const std::string said = warnings({added});
    EXPECT_TRUE(contains(said, "this seems to have no effect")) << said;
    EXPECT_TRUE(contains(said, std::string("did you mean '").append(meant).append("'?"))) << said;
  }
}

TEST_F(StrayKeys, AFilesKeyIsShownAtItsLine) {
  const std::string said = warnings_for_file(header + "batch_size: 8\nmax_step: 5\n");
  EXPECT_TRUE(contains(said, "mine.yaml:3: max_step: this seems to have no effect")) << said;
}

TEST_F(StrayKeys, APrimaryConfigThatBuildsOnTheAppsIsJudgedToo) {
  dir.write("conf/mine.yaml", "defaults: [train, _self_]\nmax_step: 5\n");
  const std::string said = run({"-cd", "conf", "-cn", "mine", "--check"}).err;
  EXPECT_TRUE(contains(said, "mine.yaml:2: max_step: this seems to have no effect")) << said;
}

TEST_F(StrayKeys, AnExperimentWithoutItsHeaderIsToldToAddIt) {
  const std::string settings = "max_steps: 5\noptimizer: {lr: 0.1}\nnote: first try\n";
  const std::string choice = "defaults: [override /optimizer: sgd]\n";
  for (const std::string& text : {settings, choice}) {
    EXPECT_TRUE(contains(warnings_for_file(text), header_advice)) << text;
    EXPECT_TRUE(contains(warnings_for_file(std::string("# Mine.\n").append(header).append(text)), header_advice))
        << text;
    EXPECT_EQ(warnings_for_file(header + text), "");
  }
}

TEST_F(StrayKeys, ASweepWarnsOnceBeforeItsJobs) {
  const std::string said = run(Words{"-cn", "train", "experiment=smoke", "-m", "++lr=0.1,0.2", "max_steps=1"}).err;
  EXPECT_TRUE(contains(said, "did you mean 'optimizer.lr'?")) << said;
  EXPECT_EQ(said.find("did you mean"), said.rfind("did you mean")) << said;
}

TEST_F(StrayKeys, LabelsAndKeysThatAreReferredToGetNone) {
  for (const Words& overrides :
       {Words{}, Words{"+run=1", "+note=baseline", "+tags=[a,b]"}, Words{"+lr=0.1", "optimizer.lr=${lr}"},
        Words{"+lr=0.1", "optimizer.lr=${..lr}"}, Words{"+lr=0.1", "optimizer.lr=${oc.select:lr,1}"},
        Words{"+deterministic_behavior=true"}})
    EXPECT_EQ(warnings(overrides), "");
}

TEST_F(StrayKeys, AWordBesideAReferenceIsNoReference) {
  EXPECT_PRED2(contains, warnings({"+lr=0.1", "+note='new lr for seed ${seed}'"}), "did you mean 'optimizer.lr'?");
}

TEST_F(StrayKeys, NoShippedOptionHasOne) {
  for (const auto& [app, groups] :
       {std::pair("train", Words{"network", "data", "optimizer", "schedule", "parallel"}),
        std::pair("namm", Words{"model", "task", "policy", "evaluator", "evolution", "protocol", "baselines"}),
        std::pair("generate", Words{"model", "policy", "protocol"})}) {
    for (const std::string& group : groups) {
      const RunResult result = run({"-cn", app, "-m", group + "=glob(*)", "--check"});
      EXPECT_TRUE(contains(result.out, "No faults in") || contains(result.err, "job")) << result.err;
      EXPECT_FALSE(contains(result.err, "seems to have no effect")) << result.err;
    }
  }
}

}  // namespace
}  // namespace ladon::test
