#include <cmath>
#include <numbers>

#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include <ladon/memory/deep_policy.h>
#include <ladon/memory/evaluator.h>

#include "plugins/memory/policy/normalizer.h"
#include "plugins/memory/training/comparison.h"
#include "plugins/memory/training/fitness.h"
#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

using namespace memory;

// A token per byte.
struct Bytes final : lm::Tokenizer {
  std::int64_t vocabulary() const override { return 258; }
  std::map<std::string, std::string> files() const override { return {}; }
  lm::Tokens encode(std::string_view text) const override { return {text.begin(), text.end()}; }
  std::string decode(std::span<const lm::Token> tokens) const override { return {tokens.begin(), tokens.end()}; }
  std::optional<lm::Token> bos() const override { return '^'; }
  std::optional<lm::Token> eos() const override { return '$'; }
};

// Says its script whatever it reads, and notes each pass.
struct Parrot final : lm::LanguageModel {
  const lm::ModelInfo& info() const override { return shape; }
  void load(at::Device, at::ScalarType) override {}

  at::Tensor forward(std::span<const lm::Token> tokens, lm::KvCache& cache, const lm::Pass& pass) const override {
    passes.emplace_back(tokens.begin(), tokens.end());
    const at::Tensor blank = at::zeros({1, std::ssize(tokens), 1});
    cache.layers[0].append(blank, blank, cache.tokens_seen);
    cache.tokens_seen += std::ssize(tokens);
    const at::Tensor logits = at::zeros({128});
    if (pass.logits) logits[std::int64_t{script.at(said++)}].fill_(1);
    return logits;
  }

  lm::ModelInfo shape{.layers = 1, .kv_heads = 1, .vocabulary = 128};
  std::string script;
  mutable std::size_t said = 0;
  mutable std::vector<std::string> passes;
};

class Generation : public testing::Test {
 protected:
  Outcome answer(const std::string& script, const std::string& context, const std::string& settings = "",
                 const std::string& schedule = "") {
    *parrot = {};
    parrot->script = script;
    const auto model = build<MemoryModel>(
        "{_target_: ladon.memory.MemoryModel, memory_policy: {_target_: ladon.memory.Recency, cache_size: 3}, " +
            schedule + "}",
        {{"model", parrot}});
    evaluator = build<Evaluator>("{_target_: ladon.memory." + kind + "Evaluator, " + settings + "}",
                                 {{"model", model}, {"tokenizer", std::make_shared<Bytes>()}});
    evaluator->load(at::kCPU, at::kFloat);
    const Record record{.input = question, .context = context, .answers = answers};
    return evaluator->evaluate({&task, {&record}}, model->policy(), model->policy().initial_parameters().unsqueeze(0))
        .at(0);
  }

  using Passes = std::vector<std::string>;
  std::shared_ptr<Parrot> parrot = std::make_shared<Parrot>();
  std::shared_ptr<Evaluator> evaluator;
  std::string kind = "Generation";
  std::string question;
  std::vector<std::string> answers{"yes"};
  Task task{.prompt_template = "{context}", .max_new_tokens = 6};
};

TEST_F(Generation, EndsAtEosTheLimitOrTheFirstLine) {
  EXPECT_EQ(answer("yes$ no", "q").score, 1);
  EXPECT_EQ(answer("yes no", "q", "max_gen_tokens: 3").score, 1);
  EXPECT_EQ(parrot->passes, (Passes{"^q", "y", "e"}));
  EXPECT_EQ(answer("\nyes\nno", "q").score, 1);
  task.first_line = false;
  EXPECT_DOUBLE_EQ(answer("yes\nno more", "q").score, 2.0 / 3);
}

TEST_F(Generation, ALongPromptLosesItsMiddle) {
  answer("$", "abcde", "max_conditioning_length: 11");
  EXPECT_EQ(parrot->passes, Passes{"^abcde"});
  answer("$", "abcdef", "max_conditioning_length: 11, add_bos_token: false");
  EXPECT_EQ(parrot->passes, Passes{"abef"});
  EXPECT_EQ(error_of([&] { answer("$", "abc", "max_conditioning_length: 7"); }),
            "max_conditioning_length is 7, which leaves no room beside an answer of 6 tokens");
}

TEST_F(Generation, UpdatesFallOnMultiplesOfTheIntervalAlsoWithinTheAnswer) {
  const CacheUsage usage = answer("yes$", "abcdefghi", "", "update_every: 4, chunk_size: 2").cache;
  EXPECT_EQ(parrot->passes, (Passes{"^a", "bc", "de", "fg", "hi", "y", "e", "s"}));
  const Metrics expected{{"cache_size", 3},       {"cache_size_answer", 7}, {"cache_size_last_update", 3},
                         {"cache_size_final", 4}, {"cache_size_peak", 7},   {"tokens", 13}};
  EXPECT_EQ(usage.updates, 3);
  EXPECT_EQ(cache_metrics({Outcomes{{Outcome{0, usage}}}}), expected);
}

TEST_F(Generation, WithoutAnIntervalThePolicyRunsAfterEveryPass) {
  const CacheUsage usage = answer("yes$", "abcdefghi", "", "update_every: null").cache;
  EXPECT_EQ(parrot->passes, (Passes{"^abcdefgh", "i", "y", "e", "s"}));
  EXPECT_EQ(usage.updates, 4);
  EXPECT_EQ(usage.peak_at_logits, 4);
  EXPECT_EQ(usage.peak, 9);
}

TEST_F(Generation, AnUpdateThatComesAfterTheAnswerHasBegunIsNoCredit) {
  for (const char* script : {"$", "yes$"}) {
    const Metrics sizes = cache_metrics({Outcomes{{answer(script, "abcdefg", "", "update_every: 8")}}});
    for (const char* name : {"cache_size", "cache_size_answer", "cache_size_last_update"}) {
      EXPECT_EQ(sizes.at(name), 8) << name;
    }
  }
}

TEST_F(Generation, ThePolicyRunsOnceBeforeTheQuestionOrAfterIt) {
  task.prompt_template = "{context}|{input}>>";
  question = "who";
  const std::string once = "update_every: null, compress_after: ";
  EXPECT_EQ(answer("y$", "abcdef", "", once + "context").cache.peak_at_logits, 3 + 7);
  EXPECT_EQ(parrot->passes, (Passes{"^abcdef", "|who>>", "y"}));
  EXPECT_EQ(answer("y$", "abcdef", "", once + "question").cache.peak_at_logits, 3 + 3);
  EXPECT_EQ(parrot->passes, (Passes{"^abcdef|who", ">>", "y"}));
  EXPECT_EQ(answer("$", "abcdef", "", "update_every: 8, compress_after: question").cache.updates, 2);
  answer("$", "abcdefghijklmnop", "max_conditioning_length: 22", once + "context");
  EXPECT_EQ(parrot->passes, (Passes{"^abcdefghop", "|who>>"}));
  task.prompt_template = "{context}|{input}";
  answer("$", "abcdef", "", once + "question");
  EXPECT_EQ(parrot->passes, (Passes{"^abcdef|wh", "o"}));
}

TEST_F(Generation, TheLikelihoodIsThatOfTheWholeAnswer) {
  kind = "Likelihood";
  answers = {"yes indeed"};
  EXPECT_NEAR(answer("yes in----", "q\n", "max_gen_tokens: 3").score, std::exp(0.6) / (std::numbers::e + 127), 1e-7);
  task.metric = Metric::all_substrings;
  answers = {"a", "b"};
  answer("----", "q\n");
  EXPECT_EQ(parrot->passes, (Passes{"^q\n", "a", ",", " "}));
  answers = {};
  EXPECT_TRUE(error_of([&] { answer("", "q"); }).starts_with("record 1 of '' has no answers"));
}

TEST_F(Generation, ThePerplexityIsThatOfTheTextsEnd) {
  kind = "Perplexity";
  const Outcome outcome = answer("g-", "abcdefgh", "scored_tokens: 2", "update_every: null, compress_after: context");
  EXPECT_EQ(parrot->passes, (Passes{"^abcde", "f", "g"}));
  EXPECT_NEAR(evaluator->metrics({&outcome, 1}).at("perplexity"), (std::numbers::e + 127) / std::exp(0.5), 1e-3);
}

// The full cache takes the first half of the script, and the policy the second.
TEST_F(Generation, AgreementFallsWithTheDivergenceFromTheFullCache) {
  kind = "Agreement";
  answers = {"no"};
  const double one_miss = (std::numbers::e - 1) / (std::numbers::e + 127);
  EXPECT_NEAR(answer("abab", "q\n").score, 1, 1e-12);
  EXPECT_NEAR(answer("abax", "q\n").score, std::exp(-one_miss / 2), 1e-9);
  EXPECT_GT(answer("abax", "q\n", "top_tokens: 1").score, std::exp(-one_miss / 2) + 1e-4);

  answers = {};
  const std::string letters = "abcdefghijklmnopqrstuvwxyz";
  answer("------", letters, "passage: quote, scored_tokens: 3", "update_every: null, compress_after: context");
  ASSERT_EQ(parrot->passes.size(), 8U);
  EXPECT_EQ(parrot->passes[4], "^" + letters);
  EXPECT_NE(letters.find(parrot->passes[5] + parrot->passes[6] + parrot->passes[7]), std::string::npos);
}

TEST_F(Generation, AChunkMustDivideTheInterval) {
  EXPECT_EQ(unquoted(error_of([&] { answer("$", "q", "", "memory_policy_fixed_delay: 4, max_new_tokens: 3"); })),
            "test.yaml:1: max_new_tokens: must divide the 4 tokens between updates");
}

// The parrot gives its script's letter a logit of 1, and the other 127 a logit of 0.
TEST_F(Generation, TheLikelihoodIsTheBestAnswersProbabilityPerToken) {
  kind = "Likelihood";
  const double total = std::numbers::e + 127;
  EXPECT_NEAR(answer(" yxs", "q").score, std::exp(0.75) / total, 1e-7);
  EXPECT_EQ(parrot->passes, (Passes{"^q", " ", "y", "e"}));
  answers = {"no", "yes", "", "x"};
  EXPECT_NEAR(answer("-y--es", "q\n").score, std::numbers::e / total, 1e-7);  // The answers take turns.
  answers = {""};
  EXPECT_EQ(error_of([&] { answer("", "q"); }), "record 1 of '' has only empty answers, which have no likelihood");
}

TEST(Comparison, ErrorsCountContextsAndNotQuestions) {
  const Task task;
  const Record a{.context = "a"};
  const Record b{.context = "b"};
  const std::vector<Outcome> by_context{{1}, {1}, {0}, {0}};
  EXPECT_DOUBLE_EQ(standard_error({{&task, {&a, &a, &b, &b}}}, {by_context}).value(), 0.5);
  EXPECT_DOUBLE_EQ(standard_error({{&task, {&a, &b, &a, &b}}}, {by_context}).value(), 0);
  const TaskBatch part{&task, {&a, &a, &b, &b}};
  EXPECT_DOUBLE_EQ(standard_error({part, part}, {by_context, by_context}).value(), 0.5 / std::numbers::sqrt2);
  EXPECT_FALSE(standard_error({{&task, {&a, &a, &a, &a}}}, {by_context}));
}

TEST(Comparison, ABaselineGetsNoFewerSlotsOnAverageOrAtTheEnd) {
  const auto budget = [](double first, double second, double third) {
    const CacheUsage usage{.updates = 3, .kept_sum = first + second + third, .kept_last = third, .peak = 30};
    return matching_budget({{Outcome{0, usage}}}, 10);
  };
  EXPECT_EQ(budget(10, 12, 12), 12);
  EXPECT_EQ(budget(2, 4, 13.5), 14);
  EXPECT_EQ(budget(10, 20, 8), 14);  // It cannot spend more than 10 at the first update.
}

TEST(Selection, PrefersTheNewerOfEqualSlots) {
  const auto selection = build<Selection>("{_target_: ladon.memory.BinarySelection, cache_size: 2}");
  const at::Tensor kept = selection->select(at::zeros({1, 5}), selection->initial_parameters()).kept;
  EXPECT_EQ(kept[0][0].item<int>(), 3);
  EXPECT_EQ(kept[0][1].item<int>(), 4);
}

TEST(Normalizer, CollectsOnlyInItsPhaseAndThenUsesWhatWasCommitted) {
  const auto rows = [](double first, double second) {
    const at::Tensor both = at::zeros({2, 1}).add_(second);
    both[0].fill_(first);
    return both;
  };
  Normalizer normalizer(1, {});
  SoloGroup group;
  normalizer.collect_in(Phase::training);
  EXPECT_TRUE(normalizer.normalize(rows(7, 9)).equal(rows(7, 9)));
  normalizer.collect_in(Phase::evaluation);
  EXPECT_TRUE(normalizer.normalize(rows(1, 5)).equal(rows(-1, 1)));
  normalizer.commit(group);
  EXPECT_TRUE(normalizer.normalize(rows(7, 9)).equal(rows(2, 3)));
  EXPECT_EQ(normalizer.pending().count, 2);
}

TEST(Fitness, AReferenceOfZeroDoesNotExplodeAndAnAbsentOneIsNamed) {
  const TempDir dir;
  const std::string file = dir.write("reference.json", R"({"data/a": {"0": 0}})");
  const Task task{.name = "a"};
  const Record known{.row = 0};
  const Record unknown{.row = 1};
  EXPECT_DOUBLE_EQ(Fitness(file).of({{&task, {&known}}}, {{Outcome{0.5}}}), 50);
  EXPECT_EQ(error_of([&] { Fitness(file).check_covers({{&task, {&known, &unknown}}}); }),
            file + " has no score for row 1 of 'a'\n  reference scores belong to one model and one train.jsonl");
}

}  // namespace
}  // namespace ladon::test
