// Sharing prefixes and passes must change nothing but the time.

#include "plugins/memory/inference/decoding.h"

#include <ATen/Context.h>
#include <ATen/ops/randn.h>
#include <gtest/gtest.h>

#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

using memory::CacheUsage;
using memory::MemoryModel;
using memory::Sequence;

// The tiny Llama, which counts the tokens that it reads.
struct Counted final : lm::LanguageModel {
  const lm::ModelInfo& info() const override { return model->info(); }
  void load(at::Device device, at::ScalarType dtype) override { model->load(device, dtype); }
  at::Tensor forward(std::span<const lm::Token> tokens, lm::KvCache& cache, const lm::Pass& pass) const override {
    return forward_together(std::array{lm::Reading{tokens, &cache, pass}}).front();
  }
  std::vector<at::Tensor> forward_together(std::span<const lm::Reading> readings) const override {
    for (const lm::Reading& reading : readings) read += reading.tokens.size();
    return model->forward_together(readings);
  }

  std::shared_ptr<lm::LanguageModel> model =
      build<lm::LanguageModel>("_target_: ladon.lm.PretrainedModel", {{"name", tiny_llama().string()}});
  mutable std::size_t read = 0;
};

// Hides another policy's ability to fork.
struct Unforkable final : memory::Policy {
  struct Layer final : memory::LayerPolicy {
    at::Tensor select(const lm::LayerCache& cache) override { return inner->select(cache); }
    std::unique_ptr<LayerPolicy> inner;
  };
  std::unique_ptr<memory::LayerPolicy> start(int layer, const at::Tensor& parameters) override {
    auto outer = std::make_unique<Layer>();
    outer->inner = policy->start(layer, parameters);
    return outer;
  }
  std::shared_ptr<Policy> policy = build<Policy>("{_target_: ladon.memory.L2, cache_size: 12}");
};

class Continuing : public testing::Test {
 protected:
  // Three prompts of 47, 40 and 63 tokens, of which the first 39 are the same.
  Continuing() {
    for (const std::int64_t length : {47, 40, 63}) {
      lm::Tokens& prompt = prompts.emplace_back();
      for (std::int64_t i = 0; i < length; ++i) prompt.push_back(300 + (i * i + (i < 39 ? 0 : length)) % 150);
    }
  }

  static std::shared_ptr<memory::Policy> deep_policy(const std::string& features) {
    return build<memory::Policy>("{_target_: ladon.memory.DeepPolicy, token_embedding: " + features +
                                 ", scoring_network: {_target_: ladon.memory.MlpScoring}, selection_criteria: "
                                 "{_target_: ladon.memory.BinarySelection}}");
  }

  // Two members write three tokens each. Returns the tokens that the model has read for that.
  std::size_t expect_same_as_alone(const std::shared_ptr<memory::Policy>& policy, std::int64_t tokens_together) {
    MemoryModel model({llama, policy, schedule.every, std::nullopt, true, schedule.after});
    model.load(at::kCPU, at::kFloat);
    at::manual_seed(0);
    const at::Tensor members = at::randn({2, policy->initial_parameters().numel()});
    std::vector<std::vector<at::Tensor>> logits(6);
    llama->read = 0;
    const std::vector<CacheUsage> usage =
        memory::continue_texts({model, *policy, members, prompts, 3, tokens_together, part_ends},
                               [&](std::size_t text, const at::Tensor& next) {
                                 logits.at(text).push_back(next);
                                 return lm::Token{400};
                               });
    const std::size_t read = llama->read;

    for (std::size_t text = 0; text < logits.size(); ++text) {
      Sequence alone(model, members[static_cast<std::int64_t>(text / 3)]);
      if (schedule.after) alone.update_at(part_ends[text % 3]);
      EXPECT_EQ(logits[text].size(), 3U);
      lm::Tokens unread = prompts[text % 3];
      for (const at::Tensor& found : logits[text]) {
        EXPECT_TRUE(found.allclose(alone.read(std::exchange(unread, {400})), 1e-4, 1e-4)) << text;
      }
      const auto figures = [](const CacheUsage& of) {
        return std::tie(of.tokens, of.updates, of.kept_sum, of.passing_sum, of.length, of.peak);
      };
      EXPECT_EQ(figures(usage[text]), figures(alone.usage_at_logits())) << text;
    }
    return read;
  }

  std::shared_ptr<Counted> llama = std::make_shared<Counted>();
  std::vector<lm::Tokens> prompts;
  memory::UpdateSchedule schedule{.every = 16};
  std::vector<std::int64_t> part_ends;
};

TEST_F(Continuing, EveryPolicyGivesWhatItGivesAloneAndReadsWhatIsSharedOnce) {
  std::vector policies{
      deep_policy("{_target_: ladon.memory.Cues}"),
      deep_policy("{_target_: ladon.memory.WithRecency, token_embedding: {_target_: ladon.memory.Spectrogram}}")};
  for (const std::string name : {"Recency", "Random", "StreamingLlm", "H2o", "L2", "SnapKv", "KeyDiff", "Tova",
                                 "PyramidKv", "ExpectedAttention", "StreamingLlm, rerotate: true"}) {
    policies.push_back(build<memory::Policy>("{_target_: ladon.memory." + name + ", cache_size: 12}"));
  }
  constexpr std::size_t opening = 16;
  constexpr std::size_t trunk = 39 - opening;
  constexpr std::size_t branches = (8 + 2) + (1 + 2) + (24 + 2);
  for (const auto& policy : policies) {
    for (const std::int64_t together : {1, 150, 10'000}) {
      EXPECT_EQ(expect_same_as_alone(policy, together), opening + 2 * (trunk + branches));
    }
  }
}

TEST_F(Continuing, AContextThatIsCompressedOnceIsReadOnceForAllMembers) {
  const auto policy = deep_policy("{_target_: ladon.memory.Cues, cues: [attention, expected_attention]}");
  schedule = {std::nullopt, memory::PromptPart::context};
  part_ends = {37, 37, 37};
  constexpr std::size_t branches = (8 + 2) + (1 + 2) + (24 + 2);
  EXPECT_EQ(expect_same_as_alone(policy, 10'000), 37 + 2 * (2 + branches));
  part_ends = {45, 39, 60};
  EXPECT_EQ(expect_same_as_alone(policy, 10'000), 39 + 2 * branches);
  part_ends = {37, 32, 60};
  expect_same_as_alone(policy, 10'000);
  schedule.every = 16;
  expect_same_as_alone(policy, 10'000);
}

TEST_F(Continuing, APolicyThatCannotForkReadsEveryTextFromItsStart) {
  EXPECT_EQ(expect_same_as_alone(std::make_shared<Unforkable>(), 10'000), 2U * (49 + 42 + 65));
}

TEST_F(Continuing, ASequenceRefusesWhatWouldSilentlyGoWrong) {
  MemoryModel model({llama, deep_policy("{_target_: ladon.memory.Cues}"), 16});
  model.load(at::kCPU, at::kFloat);
  const at::Tensor parameters = model.policy().initial_parameters();
  Sequence sequence(model, parameters);
  sequence.end_within(50);
  sequence.read(prompts[0]);
  EXPECT_EQ(error_of([&] { sequence.fork(parameters.add(1)); }),
            "a sequence cannot take other parameters after its first update");
  EXPECT_EQ(error_of([&] { sequence.read(lm::Tokens(4, 5)); }), "the text was to end within 50 tokens");
  const Sequence::Reading reading{&sequence, prompts[0]};
  EXPECT_EQ(error_of([&] { Sequence::read_together(std::array{reading, reading}); }),
            "sequences that are read together must be different ones, of one model");
}

}  // namespace
}  // namespace ladon::test
