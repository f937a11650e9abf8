// The app `generate`, a test's answers, and the page of what the cache kept. These run the real program.

#include <algorithm>
#include <cmath>
#include <map>

#include <gtest/gtest.h>

#include "core/text/text.h"
#include "tests/plugins/support.h"
#include "tests/support/browser.h"

namespace ladon::test {
namespace {

class Viewing : public testing::Test {
 protected:
  RunResult attempt(const std::string& app, const std::string& run, std::vector<std::string> words) const {
    words.insert(words.begin(), {"-cp", source_dir() / "cfgs", "-cn", app, "hydra.run.dir=" + run});
    return run_ladon(words, {dir.path(), {}});
  }
  RunResult succeed(const std::string& app, const std::string& run, const std::vector<std::string>& words) const {
    RunResult result = attempt(app, run, words);
    if (result.status != 0) throw std::runtime_error(result.out + result.err);
    return result;
  }
  double metric(const std::string& run, const std::string& name) const {
    return Config(load(dir.path() / run / "metrics.json")).get<double>(name);
  }
  std::vector<Config> answers(const std::string& run) const {
    std::vector<Config> all;
    for (const std::string& line : text::split(dir.read(run + "/answers.jsonl"), '\n')) {
      if (!line.empty()) all.emplace_back(parse_json(line));
    }
    return all;
  }

  TempDir dir;
};

TEST_F(Viewing, GeneratePrintsOnlyTheTextAndThePolicyDecidesIt) {
  EXPECT_EQ(succeed("generate", "whole", {"max_new_tokens=1"}).out, " Berg\n");
  EXPECT_EQ(dir.read("whole/answer.txt"), " Berg");
  EXPECT_EQ(metric("whole", "cache_size_answer"), metric("whole", "tokens"));

  EXPECT_NE(succeed("generate", "cut", {"max_new_tokens=1", "policy=recency", "cache_size=8"}).out, " Berg\n");
  EXPECT_EQ(metric("cut", "cache_size"), 8);
}

TEST_F(Viewing, GenerateWarnsOfAPolicyThatIsStillToBeEvolvedButNotOfTheShippedOne) {
  const auto warns = [&](const std::string& policy) {
    const RunResult result = succeed("generate", policy, {"max_new_tokens=1", "policy=" + policy});
    return result.err.find("has not been evolved") != std::string::npos;
  };
  EXPECT_TRUE(warns("linear"));
  EXPECT_FALSE(warns("evolved"));
}

TEST_F(Viewing, APromptFileIsTakenAsItIsAndTheQuestionFollowsTheEviction) {
  dir.write("prompt.txt", "\uFEFFNotes: Ada Berg left. Ben Cruz wrote.\r\n");
  succeed("generate", "file", {"prompt_file=prompt.txt", "max_new_tokens=3"});
  succeed("generate", "typed", {"prompt='Notes: Ada Berg left. Ben Cruz wrote.'", "max_new_tokens=3"});
  EXPECT_TRUE(dir.read("file/cache.html") == dir.read("typed/cache.html"));

  succeed("generate", "asked",
          {"prompt_file=prompt.txt", "question='Full name: Ben'", "max_new_tokens=1", "policy=keydiff",
           "protocol=before_question"});
  const double context = metric("file", "tokens") - std::min(metric("file", "new_tokens"), 2.0);
  EXPECT_EQ(metric("asked", "cache_size"), std::floor(context / 2));
  EXPECT_GT(metric("asked", "tokens"), context);
}

TEST_F(Viewing, GenerateRefusesAPromptThatItCannotUse) {
  dir.write("latin1.txt", "caf\xE9");
  dir.write("empty.txt", "\n");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"prompt=a", "prompt_file=empty.txt"}, "give this or prompt, not both"},
      {{"prompt_file=latin1.txt"}, "latin1.txt is not UTF-8, at byte 4"},
      {{"prompt_file=empty.txt"}, "the prompt is empty"},
      {{"prompt_file=absent.txt"}, "absent.txt"}};
  for (const auto& [words, message] : cases) {
    const RunResult result = attempt("generate", "a", words);
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_NE(result.err.find(message), std::string::npos) << result.err;
  }
}

TEST_F(Viewing, ThePageShowsWhatEachUpdateKeptAndKeepsTextAsText) {
  if (!std::filesystem::exists(chromium)) GTEST_SKIP() << "Chromium is not installed";
  dir.write("prompt.txt", "</script><img src=x onerror=alert(1)> ${seed} <!--<script> é 日本 🙂");
  succeed("generate", "a",
          {"prompt_file=prompt.txt", "max_new_tokens=1", "update_every=16", "cache_size=6", "memory_policy.sinks=2"});
  EXPECT_EQ(run_on_page(dir, "a/cache.html", R"(
      const spans = all("#text span");
      const kept = () => spans.flatMap((span, i) => (span.matches(".evicted, .later") ? [] : [i]));
      const typed = "<" + "/script><img src=x onerror=alert(1)> ${seed} <" + "!--<" + "script> é 日本 🙂";
      say(spans.slice(1, data.promptTokens).map((span) => span.textContent).join("") === typed, spans[0].textContent !== "");
      say(all("img, [src], [href], [onerror]").length, all("#map canvas").length, texts("#map .number"));
      set("update", 1);
      say(kept(), texts("#status").replace(/of \d+/, "of all"));
      set("update", 2);
      set("layer", "1");
      set("head", "0");
      say(kept(), ...[1, 5, 13, 20, 32].map((token) => describeToken(token, chosenHeads())[1]));)"),
            "true | true\n"
            "0 | 2 | 6,6\n"
            "0,1,12,13,14,15 | After update 1 of all, with 16 tokens read\n"
            "0,1,28,29,30,31 | kept | evicted at update 1 | evicted at update 2 | evicted at update 2 | "
            "no update has seen it yet\n");
}

TEST_F(Viewing, ATestSavesEachPolicysAnswersWhateverTheRanks) {
  const std::vector<std::string> test{"policy=keydiff", "eval_samples_batch_size=5", "baselines=simple"};
  const RunResult result = succeed("namm", "two", test);
  EXPECT_EQ(result.out.find("test_score"), std::string::npos) << result.out;
  EXPECT_TRUE(
      result.out.ends_with(dir.read("two/summary.md") + "\nThe results are in " + (dir.path() / "two").string() + "\n"))
      << result.out;
  EXPECT_TRUE(dir.has("two/cache.html"));

  std::map<std::string, double> means;
  for (const Config& line : answers("two")) {
    means[line.get<std::string>("policy")] += line.get<double>("score") / 5;
    const bool is_named =
        line.get<std::string>("prediction").find(line.get<std::string>("answers.0")) != std::string::npos;
    EXPECT_EQ(is_named, line.get<double>("score") > 0);
  }
  EXPECT_EQ(means.size(), 4U);
  EXPECT_NEAR(means["tested"], metric("two", "test_score"), 1e-9);
  EXPECT_NEAR(means["recency"], metric("two", "baseline_recency_score"), 1e-9);

  std::vector<std::string> alone = test;
  alone.insert(alone.end(), {"ladon.nprocs=1", "ladon.print=all"});
  EXPECT_NE(succeed("namm", "one", alone).out.find("\ntest_score: "), std::string::npos);
  EXPECT_EQ(dir.read("one/answers.jsonl"), dir.read("two/answers.jsonl"));
}

TEST_F(Viewing, AnEvaluatorThatWritesNothingSavesOnlyScores) {
  const RunResult result =
      succeed("namm", "a",
              {"policy=h2o", "eval_samples_batch_size=2", "baselines=none", "evaluator=likelihood", "ladon.nprocs=1"});
  EXPECT_NE(result.out.find("\ntest_score: "), std::string::npos) << "without a table, the metrics are printed";
  const std::vector<Config> lines = answers("a");
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_FALSE(lines[0].contains("prediction"));
  EXPECT_NEAR(lines[0].get<double>("cache_size_answer") + lines[1].get<double>("cache_size_answer"),
              2 * metric("a", "test_cache_size_answer"), 1e-9);
}

}  // namespace
}  // namespace ladon::test
