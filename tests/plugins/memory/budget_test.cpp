// How the slots are divided among the layers, and what the baselines do that kvpress has no twin for.

#include "plugins/memory/policy/budget.h"

#include <cmath>
#include <numeric>
#include <utility>

#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include "core/text/text.h"
#include "plugins/memory/policy/parameter_copies.h"
#include "plugins/memory/policy/rotary.h"
#include "plugins/memory/training/comparison.h"
#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

using Counts = std::vector<std::int64_t>;

// What each layer keeps of `tokens` with equal keys, of which the older get more attention.
std::vector<at::Tensor> kept_by_layers(const std::string& target, int layers, std::int64_t tokens,
                                       const std::vector<float>& parameters = {}) {
  const auto policy = build<memory::Policy>("{_target_: ladon.memory." + target + "}");
  policy->fit({.layers = layers, .kv_heads = 1});
  lm::LayerCache cache;
  cache.append(at::zeros({1, tokens, 2}), at::zeros({1, tokens, 2}), 0);
  std::vector<at::Tensor> kept;
  for (int layer = 0; layer < layers; ++layer) {
    const auto own = policy->start(layer, at::tensor(parameters));
    own->observe(at::arange(tokens, 0, -1, at::kFloat).expand({1, tokens, tokens}));
    kept.push_back(own->select(cache)[0]);
  }
  return kept;
}

Counts layer_sizes(const std::string& target, int layers, std::int64_t tokens,
                   const std::vector<float>& parameters = {}) {
  Counts sizes;
  for (const at::Tensor& kept : kept_by_layers(target, layers, tokens, parameters)) sizes.push_back(kept.numel());
  return sizes;
}

TEST(Budget, SharesKeepTheirTotalAndTheirBounds) {
  EXPECT_EQ(memory::divide_slots(60, std::vector{1.0, 2.0, 3.0}, 100), (Counts{10, 20, 30}));
  EXPECT_EQ(memory::divide_slots(60, std::vector{1.0, 2.0, 30.0}, 30), (Counts{10, 20, 30}));
  EXPECT_EQ(memory::divide_slots(12, std::vector{1e-4, 1.0, 1e4}, 100), (Counts{1, 1, 10}));
  for (std::int64_t total = 4; total <= 80; ++total) {
    const Counts shares = memory::divide_slots(total, std::vector{0.3, 7.0, 1.0, 1.0}, 20);
    EXPECT_EQ(std::accumulate(shares.begin(), shares.end(), std::int64_t{0}), total);
  }
}

TEST(Budget, SparedLayersAreWholeWhileTheOthersCanPayForThem) {
  EXPECT_EQ(layer_sizes("L2, cache_size: 30, spared_layers: 2", 5, 40), (Counts{40, 40, 24, 23, 23}));
  EXPECT_EQ(layer_sizes("L2, cache_size: 30, spared_layers: 2", 5, 400), (Counts{52, 52, 16, 15, 15}));
  EXPECT_EQ(layer_sizes("L2, cache_size: 30, spared_layers: 2", 2, 400), (Counts{30, 30}));
}

TEST(Budget, ThePapersPyramidStandsOnTheWindow) {
  const std::string pyramid = "PyramidKv, cache_size: 48, window: 8";
  EXPECT_EQ(layer_sizes(pyramid + ", beyond_window: true", 3, 200), (Counts{86, 48, 10}));
  EXPECT_EQ(layer_sizes(pyramid + ", beyond_window: true", 3, 60), (Counts{60, 48, 36}));
  EXPECT_EQ(layer_sizes(pyramid, 3, 200), (Counts{48, 48, 48}));
}

TEST(Budget, EvolvedSharesFitAnyNumberOfLayersAtOneTotal) {
  const std::string policy =
      "DeepPolicy, budget_depths: 2, token_embedding: {_target_: ladon.memory.Cues, cues: [age]}, scoring_network: "
      "{_target_: ladon.memory.MlpScoring, bias: false}, selection_criteria: {_target_: ladon.memory.TopKSelection, "
      "compression_ratio: 0.75}";
  const float fourfold = std::log(4.0F);
  EXPECT_EQ(layer_sizes(policy, 3, 140, {1, 0, 0}), (Counts{35, 35, 35}));
  EXPECT_EQ(layer_sizes(policy, 3, 140, {1, fourfold, 0}), (Counts{60, 30, 15}));
  EXPECT_EQ(layer_sizes(policy, 2, 140, {1, fourfold, 0}), (Counts{56, 14}));

  const std::string for_two_layers = policy + ", interpolate_shares: false";
  EXPECT_EQ(layer_sizes(for_two_layers, 2, 140, {1, fourfold, 0}), (Counts{56, 14}));
  EXPECT_EQ(layer_sizes(for_two_layers, 3, 140, {1, fourfold, 0}), (Counts{35, 35, 35}));
}

TEST(Budget, EvolutionCanStartFromGivenWeightsAndShares) {
  const auto start = [](const std::string& settings) {
    const auto policy = build<memory::Policy>(
        "{_target_: ladon.memory.DeepPolicy, token_embedding: {_target_: ladon.memory.Cues, cues: [age, sink]}, "
        "scoring_network: {_target_: ladon.memory.MlpScoring, bias: false, initializer: 7}, selection_criteria: "
        "{_target_: ladon.memory.TopKSelection, cache_size: 8}, " +
        settings + "}");
    return policy->initial_parameters();
  };
  EXPECT_TRUE(start("initial_scoring: [-1], scoring_depths: 2, budget_depths: 2, initial_shares: [1, 4]")
                  .allclose(at::tensor({-1.0F, 7.0F, -1.0F, 7.0F, 0.0F, std::log(4.0F)})));
  for (const auto& refusal : {std::pair("initial_scoring: [1, 2, 3]", "has 3 values, but the scorer has only 2"),
                              std::pair("initial_shares: [1, 2]", "has 2 values; expected one for each"),
                              std::pair("budget_depths: 2, initial_shares: [1, 0]", "initial_shares")}) {
    EXPECT_NE(unquoted(error_of([&] { start(refusal.first); })).find(refusal.second), std::string::npos)
        << refusal.first;
  }
}

TEST(Budget, ABaselineGetsThePolicysRatioUnlessThePolicyKeptOtherwise) {
  const auto ratio = [](double kept) {
    const memory::CacheUsage usage{.updates = 1, .kept_last = kept, .tokens_at_update = 100};
    return memory::matching_ratio({{memory::Outcome{0, usage}}}, 0.5);
  };
  EXPECT_EQ(ratio(50), 0.5);
  EXPECT_EQ(memory::Budget(std::nullopt, ratio(20)).slots(100), 20);
  EXPECT_EQ(memory::Budget(std::nullopt, ratio(70.5)).slots(100), 71);
}

TEST(Baselines, ALargerCacheNeverLeavesSnapKvFewerOlderTokens) {
  std::int64_t before = 0;
  for (const int size : {2, 63, 64, 65, 66, 127, 128, 129, 130}) {
    const at::Tensor kept = kept_by_layers("SnapKv, kernel: 1, cache_size: " + std::to_string(size), 1, 300)[0];
    const auto older = kept.lt(200).sum().item<std::int64_t>();
    EXPECT_EQ(older, std::max(size / 2, size - 64)) << size;
    EXPECT_GE(older, std::exchange(before, older));
  }
}

TEST(Baselines, SnapKvCanPoolByTheMaximumAndRandomCanKeepSinks) {
  const at::Tensor kept = kept_by_layers("SnapKv, cache_size: 3, window: 1, kernel: 3, pooling: max", 1, 9)[0];
  EXPECT_TRUE(kept.equal(at::tensor(Counts{0, 1, 8})));  // A mean would count the padding against the first.
  EXPECT_EQ(kept_by_layers("Random, cache_size: 6, sinks: 4", 1, 300)[0].lt(4).sum().item<int>(), 4);
  EXPECT_LT(kept_by_layers("Random, cache_size: 6", 1, 300)[0].lt(4).sum().item<int>(), 2);
}

// In bfloat16, a key that was turned by one position at a time would stay where it is or drift away.
TEST(Baselines, RerotationGathersNoErrorOverManyUpdates) {
  const lm::ModelInfo model{.layers = 1, .kv_heads = 1, .rotary_frequencies = {1, 0.001F}};
  const auto policy =
      build<memory::Policy>("{_target_: ladon.memory.StreamingLlm, cache_size: 3, sinks: 1, rerotate: true}");
  policy->fit(model);
  const auto layer = policy->start(0, {});
  const memory::Rotary rotary(model.rotary_frequencies);
  const at::Tensor key = at::tensor({1.0F, 2.0F, 3.0F, 4.0F}).view({1, 1, 4});
  lm::LayerCache cache;
  for (std::int64_t position = 0; position < 300; ++position) {
    const at::Tensor placed = rotary.move(key, at::tensor({position})).to(at::kBFloat16);
    cache.append(placed, placed, position);
    cache.keep(layer->select(cache));
    layer->revise(cache);
  }
  EXPECT_TRUE(cache.positions()[0].equal(at::tensor(Counts{0, 298, 299})));
  EXPECT_TRUE(cache.keys().to(at::kFloat).allclose(rotary.move(key, at::arange(297, 300)), 0.01, 0.01));
}

TEST(Sharing, LayersTakeTheParametersOfTheirDepthAndHeadsTheMean) {
  memory::ParameterCopies copies(at::zeros({1}), {.per_layer = true, .per_head = true}, {});
  copies.fit({.layers = 3, .kv_heads = 1});
  at::Tensor all = at::tensor({1.0F, 3.0F, 10.0F, 30.0F, 7.0F});
  EXPECT_TRUE(copies.transfer(all, {.layers = 2, .kv_heads = 2}).equal(at::tensor({2.0F, 11.0F, 20.0F})));
  EXPECT_EQ(all.item<float>(), 7);

  memory::ParameterCopies by_depth(at::zeros({1}), {}, {}, 2);
  by_depth.fit({.layers = 5, .kv_heads = 3});
  EXPECT_EQ(by_depth.of_layer(at::tensor({0.0F, 8.0F}), 3).item<float>(), 6);
}

TEST(Cues, AScorerCanKeepWhatABaselineKeeps) {
  const auto llama = build<lm::LanguageModel>("_target_: ladon.lm.PretrainedModel", {{"name", tiny_llama().string()}});
  llama->load(at::kCPU, at::kFloat);
  lm::Tokens tokens;
  for (lm::Token i = 0; i < 90; ++i) tokens.push_back(300 + i * 7 % 150);
  const auto kept = [&](const std::string& target, const std::vector<float>& parameters) {
    const memory::MemoryModel model({llama, build<memory::Policy>("{_target_: ladon.memory." + target + "}"), 90});
    memory::Sequence sequence(model, at::tensor(parameters));
    sequence.read(tokens);
    return sequence.cache().layers.back().positions();
  };
  const auto learned = [](const std::string& cues) {
    return "DeepPolicy, token_embedding: {_target_: ladon.memory.Cues, cues: [" + cues +
           "]}, scoring_network: {_target_: ladon.memory.MlpScoring, bias: false}, selection_criteria: {_target_: "
           "ladon.memory.BinarySelection, cache_size: 20}";
  };
  EXPECT_TRUE(kept(learned("last_attention"), {1}).equal(kept("Tova, cache_size: 20", {})));
  EXPECT_TRUE(
      kept(learned("age, sink"), {-1, 9}).slice(1, 0, 4).equal(kept("StreamingLlm, cache_size: 5", {}).slice(1, 0, 4)));
  const std::string top_k = text::replace_all(learned("expected_attention"), "Binary", "TopK");
  EXPECT_TRUE(kept(top_k, {1}).equal(kept("ExpectedAttention, cache_size: 20", {})));
}

TEST(Cues, LeverageFindsTheTokenThatNoOtherCanStandInFor) {
  const auto cues =
      build<memory::TokenEmbedding>("{_target_: ladon.memory.Cues, cues: [key_leverage, value_leverage, newest]}");
  const std::vector<float> frequencies{0.3F};
  cues->fit({.layers = 1, .kv_heads = 1, .rotary_frequencies = frequencies});
  // All vectors lie far apart on the first axis, but for one short one beside it.
  const at::Tensor positions = at::arange(40).unsqueeze(0);
  const at::Tensor vectors = at::zeros({1, 40, 2});
  vectors.select(2, 0).copy_(positions.remainder(5).sub(2));
  vectors[0][12][1].fill_(1);
  const at::Tensor keys = memory::Rotary(frequencies).move(vectors, positions);
  const at::Tensor features = cues->start()->features({positions, keys, vectors})[0];
  EXPECT_EQ(features.select(1, 1).argmax().item<int>(), 12);
  EXPECT_TRUE(features.select(1, 0).allclose(features.select(1, 1), 0, 0.01)) << "a key's position must not count";
  EXPECT_TRUE(features.select(1, 2).gt(0).equal(positions[0].ge(24)));

  const at::Tensor first = vectors.slice(1, 0, 1);
  EXPECT_TRUE(cues->start()->features({positions.slice(1, 0, 1), first, first}).eq(0).all().item<bool>());
}

TEST(Cues, AHeadsTraitsScaleItsCues) {
  const auto cues = build<memory::TokenEmbedding>(
      "{_target_: ladon.memory.Cues, cues: [age, window_attention], head_traits: [focus, locality]}");
  const auto history = cues->start();
  // The first head attends to one old token, and the second to all alike.
  const at::Tensor attention = at::zeros({2, 1, 132});
  attention[0][0][10].fill_(1);
  attention[1].fill_(1.0 / 132);
  history->observe(attention);
  const at::Tensor features = history->features({at::arange(132).expand({2, -1}), {}, {}});
  const at::Tensor traits = features.select(1, 0).slice(1, 2, 6, 2).div(features.select(1, 0).slice(1, 0, 1));
  EXPECT_TRUE(traits.allclose(at::tensor({1.0F, -1.0F, -1.0F, 0.0F}).view({2, 2}), 0, 0.02));
  EXPECT_EQ(features[0].select(1, 1).gt(0).sum().item<int>(), 7);
}

}  // namespace
}  // namespace ladon::test
