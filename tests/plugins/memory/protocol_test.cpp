// When a policy runs, with what budget, and which sizes are reported beside its score. These run the real program.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <ladon/memory/generator.h>
#include <ladon/torch/safetensors.h>

#include "core/text/text.h"
#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

class Protocol : public testing::Test {
 protected:
  // Runs the demo with these overrides, which spaces separate, on few prompts and in a new folder.
  RunResult attempt(const std::string& overrides) {
    folder = dir.path() / std::to_string(runs++);
    std::vector<std::string> words{"-cp", source_dir() / "cfgs", "-cn", "namm", "hydra.run.dir=" + folder.string()};
    const std::string small = "ladon.nprocs=1 eval_samples_batch_size=12 samples_batch_size=4 normalize_scores=false ";
    for (const std::string& word : text::split(small + overrides, ' ')) words.push_back(word);
    return run_ladon(words, {dir.path(), {}});
  }
  Config metrics_of(const std::string& overrides) {
    const RunResult result = attempt(overrides);
    if (result.status != 0) throw std::runtime_error(result.out + result.err);
    return file("metrics.json");
  }
  Config file(const std::string& name) const { return Config(load(folder / name)); }
  void expect_refusal(const std::string& overrides, const std::string& message) {
    const RunResult result = attempt(overrides);
    EXPECT_NE(result.status, 0) << overrides;
    EXPECT_NE(result.err.find(message), std::string::npos) << result.err;
  }

  TempDir dir;
  std::filesystem::path folder;
  int runs = 0;
};

TEST_F(Protocol, ACacheOfOneSlotNeverGetsTheFullCachesScore) {
  const std::string one_slot = "policy=random cache_size=1 evaluator=likelihood baselines=none ";
  for (const char* schedule : {"update_every=null", "update_every=null compress_after=question"}) {
    const Config metrics = metrics_of(one_slot + schedule);
    EXPECT_LT(metrics.get<double>("test_score"), 0.3) << schedule;
    EXPECT_EQ(metrics.get<double>("test_cache_size_answer"), 2) << schedule;
  }
  // No prompt is longer than this interval, though the policy runs at the end of some.
  const Config late = metrics_of(one_slot + "update_every=154");
  EXPECT_GT(late.get<double>("test_score"), 0.9);
  EXPECT_EQ(late.get<double>("test_cache_size"), late.get<double>("test_tokens"));
  EXPECT_EQ(late.get<double>("test_cache_size_answer"), late.get<double>("test_tokens"));
}

TEST_F(Protocol, TheEndOfAChatTemplateIsReadAfterTheCompression) {
  const Config metrics = metrics_of(
      "policy=recency compression_ratio=0.75 protocol=with_question baselines=none memory_evaluator.max_gen_tokens=1 "
      "memory_evaluator.chat_template={user:{},assistant:{before:'123'}}");
  EXPECT_EQ(metrics.get<double>("test_cache_size_answer"), metrics.get<double>("test_cache_size") + 3);
}

TEST_F(Protocol, EveryBaselineHasTheSameTotalAndOnlySomeSeeTheQuestion) {
  const std::string quarter = "policy=snapkv compression_ratio=0.75 evaluator=likelihood ";
  const Config blind = metrics_of(quarter + "protocol=before_question baselines=all");
  EXPECT_NEAR(blind.get<double>("test_cache_size"), blind.get<double>("test_tokens") / 4, 3);
  for (const auto& [name, row] : file("comparison.json").items()) {
    const double spare = row.get<double>("cache_size_answer") - blind.get<double>("test_cache_size_answer");
    if (name == "full") {
      EXPECT_EQ(row.get<double>("cache_size_answer"), blind.get<double>("test_tokens"));
    } else if (name != "snapkv_on_question") {
      EXPECT_EQ(spare, 0) << name;
    }
  }
  const Config asked = metrics_of(quarter + "protocol=with_question baselines=none");
  EXPECT_EQ(asked.get<double>("test_cache_size_answer"), asked.get<double>("test_cache_size") + 1);
  EXPECT_NEAR(asked.get<double>("test_score"), blind.get<double>("baseline_snapkv_on_question_score"), 1e-4);
  EXPECT_NE(asked.get<double>("test_score"), blind.get<double>("test_score"));
}

TEST_F(Protocol, BaselinesThatShareAContextScoreAsEachDoesAlone) {
  for (const std::string protocol : {"periodic", "before_question"}) {
    const auto test = [&](const std::string& policy, const char* baselines) {
      return metrics_of(
          fmt::format("evaluator=likelihood protocol={} policy={} baselines={}", protocol, policy, baselines));
    };
    const Config together = test("recency", "all");
    for (const std::string name : {"random", "streaming_llm", "expected_attention", "h2o", "tova"}) {
      EXPECT_NEAR(together.get<double>(fmt::format("baseline_{}_score", name)),
                  test(name, "none").get<double>("test_score"), 1e-5)
          << name << ' ' << protocol;
    }
  }
}

TEST_F(Protocol, ABudgetIsEitherASizeOrARatio) {
  expect_refusal("policy=tova compression_ratio=0.5", "the budget is either this or cache_size, and both are set");
  expect_refusal("cache_size=null budget_factors=[1,2]", "budget_factors needs a policy that has a cache_size");
}

TEST_F(Protocol, ASavedPolicyTakesTheBudgetThatItIsGiven) {
  const std::filesystem::path stored = source_dir() / "tests/compatibility/release_0.1/stored/namm/policy.safetensors";
  const std::string saved = "experiment=saved baselines=none memory_policy.file=";
  const auto size_with = [&](const std::string& more) {
    return metrics_of(saved + stored.string() + more).get<double>("test_cache_size_last_update");
  };
  EXPECT_EQ(size_with(""), 32);
  EXPECT_EQ(size_with(" cache_size=null"), 128);
  EXPECT_EQ(size_with(" compression_ratio=0.5"), 64);
  EXPECT_EQ(size_with(" cache_size=8"), 8);
  EXPECT_EQ(metrics_of(saved + (folder / "policy.safetensors").string()).get<double>("test_cache_size"), 8);
  expect_refusal(saved + stored.string() + " cache_size=0", "must be at least 1");

  const memory::Generator generator({.model = tiny_llama(), .policy = stored, .cache_size = 5});
  EXPECT_EQ(generator.generate(std::string(100, '#'), 1).cache.kept_last, 5);
}

TEST_F(Protocol, ThePapersPolicyCompressesOnceAndKeepsItsScheduleInItsFile) {
  metrics_of("policy=bam protocol=before_question baselines=none max_iters=0 evolution_algorithm.pop_size=2");
  const memory::Generator generator({.model = tiny_llama(), .policy = folder / "policy.safetensors"});
  const memory::CacheUsage usage = generator.generate(std::string(100, '#'), 3).cache;
  EXPECT_EQ(usage.updates, 1);
  EXPECT_EQ(usage.kept_last, 50);
}

TEST_F(Protocol, EvolutionTakesTurnsAtItsBudgetsOnTextAndQuestionsAndTestsAtItsOwn) {
  std::string notes;
  for (int i = 0; i < 120; ++i) notes += i % 7 == 0 ? "Ada Berg left. " : "The road looks wet. ";
  dir.write("notes.txt", notes);
  const Config metrics = metrics_of(
      "task=mixture +task@task_sampler.samplers.text=text task_sampler.samplers.text.files=[notes.txt] "
      "task_sampler.samplers.text.characters=300 task_sampler.samplers.generated=null evaluator=agreement "
      "memory_evaluator.scored_tokens=4 features=all_cues memory_policy.token_embedding.head_traits=[focus,locality] "
      "memory_policy.budget_depths=2 memory_policy.scoring_depths=2 protocol=before_question compression_ratio=null "
      "cache_size=16 budget_factors=[1,0.5] max_iters=1 evolution_algorithm.pop_size=4");
  EXPECT_EQ(read_safetensors(folder / "policy.safetensors").at("parameters").numel(), 2 * 30 + 2);
  EXPECT_EQ(metrics.get<double>("cache_size"), 8);
  EXPECT_EQ(metrics.get<double>("test_cache_size"), 16);
  EXPECT_EQ(file("eval_0.json").get<double>("cache_size"), 16);
  EXPECT_EQ(file("eval_0_x0.5.json").get<double>("cache_size"), 8);
  EXPECT_EQ(file("test.json")["tasks"].items().size(), 2U);
  EXPECT_GT(metrics.get<double>("test_kl_divergence"), 0.01);
  EXPECT_NEAR(metrics.get<double>("baseline_full_score"), 1, 1e-9);
}

TEST_F(Protocol, ParametersPerLayerAreCarriedToAnotherModelOnRequest) {
  metrics_of("eval_only=true baselines=none memory_policy.per_layer=true memory_policy.per_head=true");
  const std::string one_layer =
      edited_tiny_llama(dir, "config.json", R"("num_hidden_layers": 2)", R"("num_hidden_layers": 1)");
  Tensors weights = read_safetensors(one_layer + "/model.safetensors");
  std::erase_if(weights, [](const auto& weight) { return weight.first.starts_with("model.layers.1."); });
  write_safetensors(one_layer + "/model.safetensors", weights);
  const std::string other = "experiment=saved baselines=none model.name=" + one_layer +
                            " memory_policy.file=" + (folder / "policy.safetensors").string();
  expect_refusal(other, "+memory_policy.transfer=true");
  metrics_of(other + " +memory_policy.transfer=true");
  EXPECT_EQ(read_safetensors(folder / "policy.safetensors").at("parameters").numel(), 2 * 6);
}

}  // namespace
}  // namespace ladon::test
