#include <algorithm>
#include <array>
#include <deque>

#include <ATen/ops/randn.h>

#include <ladon/compose.h>
#include <ladon/memory/memory_model.h>

#include "tests/devices/devices.h"
#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

using memory::Sequence;

// Few tokens come twice. Their keys would have the same length, and rounding would decide which a policy keeps.
lm::Tokens prompt_of(std::int64_t length, std::int64_t stride) {
  lm::Tokens tokens;
  for (std::int64_t i = 0; i < length; ++i) tokens.push_back(2 + i * stride % 461);
  return tokens;
}

double largest_difference(const at::Tensor& found, const at::Tensor& expected) {
  return found.cpu().sub(expected).abs().max().item<double>();
}

class Generation : public OnDevice {
 protected:
  static std::shared_ptr<memory::MemoryModel> model_with(const std::string& policy, c10::Device place,
                                                         at::ScalarType dtype) {
    const Config config =
        compose(source_dir() / "cfgs", "namm", {"policy=" + policy, "model.name='" + tiny_llama().string() + "'"});
    auto model = plugins().instantiate<memory::MemoryModel>(config["memory_model"]);
    model->load(place, dtype);
    return model;
  }

  // The device reads three texts together. The CPU reads each alone, in float32, and chooses the tokens for both.
  void expect_the_cpus_logits(const std::string& policy, at::ScalarType dtype, double tolerance) const {
    SCOPED_TRACE(testing::Message() << policy << " in " << dtype);
    const auto reference = model_with(policy, c10::kCPU, at::kFloat);
    const auto model = model_with(policy, device(), dtype);
    const at::Tensor parameters = at::randn(model->policy().initial_parameters().sizes()).mul(0.3);
    std::array texts{prompt_of(93, 7), prompt_of(70, 11), prompt_of(20, 13)};
    std::deque<Sequence> alone;
    std::deque<Sequence> together;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      alone.emplace_back(*reference, parameters);
      together.emplace_back(*model, parameters);
    }
    for (int written = 0; written < 3; ++written) {
      std::vector<Sequence::Reading> readings;
      for (std::size_t i = 0; i < texts.size(); ++i) readings.push_back({&together[i], texts[i]});
      const std::vector<at::Tensor> logits = Sequence::read_together(readings);
      for (std::size_t i = 0; i < texts.size(); ++i) {
        const at::Tensor expected = alone[i].read(texts[i]);
        EXPECT_EQ(logits[i].device().type(), device().type());
        EXPECT_LT(largest_difference(logits[i], expected), tolerance);
        EXPECT_EQ(together[i].usage().kept_sum, alone[i].usage().kept_sum);
        texts[i] = {expected.argmax().item<lm::Token>()};
      }
    }
  }
};

TEST_P(Generation, EachShippedPolicyGivesTheCpusLogits) {
  std::vector<std::string> policies;
  for (const auto& file : std::filesystem::directory_iterator(source_dir() / "cfgs/policy")) {
    policies.push_back(file.path().stem());
  }
  std::ranges::sort(policies);
  ASSERT_GE(policies.size(), 12);
  for (const std::string& policy : policies) expect_the_cpus_logits(policy, at::kFloat, 2e-3);
}

TEST_P(Generation, SixteenBitsStayNearFloat32) {
  expect_the_cpus_logits("recency", at::kBFloat16, 0.5);
  expect_the_cpus_logits("recency", at::kHalf, 0.1);
}

TEST_P(Generation, ALongPromptIsReadInPieces) {
  const lm::Tokens prompt = prompt_of(2100, 7);
  const auto read_on = [&](c10::Device place, const lm::Pass& pass) {
    const auto model =
        build<lm::LanguageModel>("_target_: ladon.lm.PretrainedModel", {{"name", tiny_llama().string()}});
    model->load(place, at::kFloat);
    lm::KvCache cache(model->info().layers);
    return model->forward(prompt, cache, pass);
  };
  std::int64_t longest = 0;
  const lm::Pass watched{
      .on_attention = [&](int, const at::Tensor& each) { longest = std::max(longest, each.size(1)); }};
  EXPECT_LT(largest_difference(read_on(device(), watched), read_on(c10::kCPU, {})), 2e-3);
  EXPECT_EQ(longest, device().is_cpu() ? 256 : 2048);
}

// The likelihood is smooth, where one other token would change a generated answer's score.
TEST_P(Generation, NammEvolvesAPolicyAsOnTheCpu) {
  const Words job{"policy=linear",   "evaluator=likelihood",           "baselines=none",           "max_iters=1",
                  "eval_interval=1", "evolution_algorithm.pop_size=4", "eval_samples_batch_size=4"};
  succeed(smoke("reference", "namm") + job + Words{"members_together=1"});
  succeed_on_device(smoke("device", "namm") + job);
  EXPECT_EQ(results("device").at("iterations"), 2);
  EXPECT_GT(column("device", "fitness").front(), 0);
  EXPECT_NEAR(column("device", "fitness").front(), column("reference", "fitness").front(),
              0.02 * column("reference", "fitness").front());
}

LADON_ON_DEVICES(Generation, "cpu", "simulated", "cuda");

}  // namespace
}  // namespace ladon::test
