// The policies that have no test vectors, on cases small enough to work out by hand.

#include <ATen/ops/arange.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>
#include <gtest/gtest.h>

#include <ladon/memory/auxiliary_loss.h>
#include <ladon/memory/deep_policy.h>

#include "plugins/memory/policy/fold_frames.h"
#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

using namespace memory;
using Indices = std::vector<std::int64_t>;

at::Tensor floats(const std::vector<float>& values, at::IntArrayRef shape) { return at::tensor(values).view(shape); }

Indices listed(const at::Tensor& slots) {
  const at::Tensor flat = slots.flatten().contiguous();
  return {flat.const_data_ptr<std::int64_t>(), flat.const_data_ptr<std::int64_t>() + flat.numel()};
}

// One layer of one sequence under a baseline.
struct Layer {
  explicit Layer(const std::string& target)
      : policy(build<Policy>("{_target_: ladon.memory." + target + "}")), at_work(policy->start(0, {})) {}

  // Adds tokens with these keys, updates, and returns the positions that remain.
  Indices add(const at::Tensor& keys) {
    cache.append(keys, keys, std::exchange(seen, seen + keys.size(1)));
    cache.keep(at_work->select(cache));
    return listed(cache.positions());
  }
  Indices add(std::int64_t count) { return add(at::arange(count, at::kFloat).view({1, -1, 1})); }
  Indices attend(const at::Tensor& attention) {
    at_work->observe(attention);
    return add(attention.size(1));
  }

  std::shared_ptr<Policy> policy;
  std::unique_ptr<LayerPolicy> at_work;
  lm::LayerCache cache;
  std::int64_t seen = 0;
};

TEST(Baselines, StreamingLlmKeepsItsSinksAndTheNewest) {
  Layer layer("StreamingLlm, cache_size: 6");
  EXPECT_EQ(layer.add(10), (Indices{0, 1, 2, 3, 8, 9}));
  EXPECT_EQ(layer.add(1), (Indices{0, 1, 2, 3, 9, 10}));
  EXPECT_EQ(Layer("StreamingLlm, cache_size: 2").add(10), (Indices{0, 9}));
}

TEST(Baselines, H2oAddsUpAttentionAcrossUpdates) {
  Layer layer("H2o, cache_size: 2");
  EXPECT_EQ(layer.attend(floats({1, 0, 0, 0, 1, 0, 0, 1, 0}, {1, 3, 3})), (Indices{1, 2}));
  EXPECT_EQ(layer.attend(floats({0, 1, 0}, {1, 1, 3})), (Indices{1, 3}));
  EXPECT_EQ(layer.attend(floats({0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0}, {1, 4, 6})),
            (Indices{4, 7}));
}

TEST(Baselines, L2AndKeyDiffJudgeEachHeadsKeys) {
  const at::Tensor keys = floats({1, 0, 9, 1, 0, 5, 2, 0, /* second head */ -3, 0, 1, 0, 4, 0, 2, 1}, {2, 4, 2});
  EXPECT_EQ(Layer("L2, cache_size: 2").add(keys), (Indices{0, 3, 1, 3}));
  EXPECT_EQ(Layer("KeyDiff, cache_size: 1").add(keys), (Indices{2, 0}));
  EXPECT_EQ(Layer("L2, cache_size: 2, skip_layers: [0]").add(keys).size(), 8U);
  EXPECT_EQ(error_of([] { Layer("L2, skip_layers: [2]").policy->fit({.layers = 2}); }),
            "skip_layers names layer 2, but the model's last is 1");
}

TEST(Baselines, SnapKvKeepsItsWindowAndTheNeighboursOfWhatThatAttendsTo) {
  const at::Tensor attention = at::arange(100, at::kFloat).view({1, 10, 10}).zero_();
  attention[0].slice(0, 0, 8).select(1, 0).fill_(1);  // Only the queries before the window look here.
  attention[0].slice(0, 8).select(1, 4).fill_(1);
  Layer layer("SnapKv, cache_size: 5, window: 2, kernel: 3");
  EXPECT_EQ(layer.attend(attention), (Indices{3, 4, 5, 8, 9}));
  EXPECT_EQ(layer.attend(floats({0, 0, 0, 0, 0, 1}, {1, 1, 6})), (Indices{3, 4, 5, 9, 10}));
  EXPECT_EQ(Layer("SnapKv, cache_size: 4, kernel: 1").attend(attention), (Indices{4, 7, 8, 9}));
}

TEST(Baselines, RandomFavoursNoAgeAndDependsOnTheText) {
  const auto remaining = [](lm::Token text) {
    Layer layer("Random, cache_size: 200");
    for (int update = 0; update < 10; ++update) {
      layer.at_work->read({&text, 1});
      layer.add(100);
    }
    return layer.cache.positions();
  };
  EXPECT_NEAR(remaining(1).to(at::kDouble).mean().item<double>(), 500, 60);
  EXPECT_TRUE(remaining(1).equal(remaining(1)));
  EXPECT_FALSE(remaining(1).equal(remaining(2)));
}

TEST(Scorers, AnMlpAppliesItsActivationAndItsResiduals) {
  const auto score = [](const std::string& more) {
    const auto mlp = build<ScoringNetwork>("{_target_: ladon.memory.MlpScoring, hidden_depth: 3, " + more + "}");
    EXPECT_EQ(mlp->initial_parameters(1).numel(), 6);
    return listed(mlp->score(floats({-1, 2}, {1, 2, 1}), floats({2, 1, 3, 0, 10, 1}, {6})).to(at::kLong));
  };
  EXPECT_EQ(score("residual: false"), (Indices{1, 151}));
  EXPECT_EQ(score(""), (Indices{1, 201}));
  EXPECT_EQ(score("residual_first: true"), (Indices{-9, 281}));
}

// Queries and keys are 0, so a slot's score is the mean feature of the slots that it sees, times its heads' weights.
TEST(Scorers, AttentionSeesWhatItsMaskAllowsWithEachHead) {
  const auto score = [](const std::string& mask) {
    const auto attention = build<ScoringNetwork>(
        "{_target_: ladon.memory.LayeredScoring, layers: [{_target_: ladon.memory.Attention, attention_params: "
        "{hidden_dim: 2, num_heads: 2, bias: false, masking_strategy: " +
        mask + "}}]}");
    const at::Tensor scores = attention->score(floats({2, 4, 12}, {1, 3, 1}), floats({0, 0, 0, 0, 1, 2, 1, 5}, {8}));
    return listed(scores.round().to(at::kLong));
  };
  EXPECT_EQ(score("backward"), (Indices{66, 88, 132}));
  EXPECT_EQ(score("forward"), (Indices{22, 33, 66}));
  EXPECT_EQ(score("null"), (Indices{66, 66, 66}));
}

TEST(Cues, AreStandardisedWithinTheHeadAndFollowTheirSlots) {
  const auto cues = build<TokenEmbedding>(
      "{_target_: ladon.memory.Cues, cues: [age, attention, recent_attention, key_length, key_likeness, "
      "value_length]}");
  const std::unique_ptr<TokenHistory> history = cues->start();
  const auto ranks = [&](const Indices& positions, const std::vector<float>& keys) {
    const at::Tensor vectors = floats(keys, {1, 3, 1});
    const at::Tensor features =
        history->features({at::tensor(positions).view({1, 3}), vectors, vectors.reciprocal()})[0];
    EXPECT_LT(features.mean(0).abs().max().item<double>(), 1e-5);
    EXPECT_LT(features.square().mean(0).sub(1).abs().max().item<double>(), 1e-5);
    return listed(features.t().argsort(/*stable=*/true, 1));
  };
  // Per query that has seen them, the slots get 0.42, 0.7 and 0.35.
  history->observe(floats({1, 0, 0, 0.1F, 0.9F, 0, 0.15F, 0.5F, 0.35F}, {1, 3, 3}));
  EXPECT_EQ(ranks({0, 1, 2}, {3, -1, 2}), (Indices{2, 1, 0, 2, 0, 1, 2, 0, 1, 1, 2, 0, 1, 0, 2, 0, 2, 1}));

  history->keep(at::tensor(Indices{0, 1}).view({1, 2}));
  history->observe(floats({0.5F, 0.1F, 0.4F}, {1, 1, 3}));
  const Indices later = ranks({0, 1, 3}, {3, -1, 2});
  EXPECT_EQ(Indices(later.begin() + 3, later.begin() + 9), (Indices{2, 0, 1, 1, 2, 0}));

  EXPECT_TRUE(cues->reads_attention());
  EXPECT_FALSE(build<TokenEmbedding>("{_target_: ladon.memory.Cues, cues: [age, key_length]}")->reads_attention());
}

TEST(Spectrogram, TheCpuKernelAgreesWithLibtorchsOperations) {
  for (const auto& [length, hop, slots] :
       {std::array<std::int64_t, 3>{32, 16, 131}, {6, 2, 3}, {4, 4, 64}, {2, 1, 70}}) {
    const at::Tensor window = at::randn({length});
    const Framing framing({window.const_data_ptr<float>(), window.const_data_ptr<float>() + length}, hop, 0.8);
    const std::vector runs{at::rand({3, length - hop, 1}), at::rand({3, 3, slots - 1}),
                           at::rand({3, slots, 50}).transpose(1, 2)};
    const at::Tensor average = at::rand({3, length / 2 + 1, slots - 2});
    const Folded found = fold_frames(framing, runs, average);
    const Folded expected = fold_frames_with_aten(framing, runs, average);
    EXPECT_TRUE(found.average.allclose(expected.average, 1e-5, 1e-5)) << length;
    EXPECT_TRUE(found.rest.equal(expected.rest)) << length;
  }
}

// The tiny Llama, with 2 layers of 2 KV heads, reads 16 tokens and is updated once.
CacheUsage usage_under(const std::shared_ptr<Policy>& policy, const std::vector<float>& parameters) {
  MemoryModel model(
      {build<lm::LanguageModel>("_target_: ladon.lm.PretrainedModel", {{"name", tiny_llama().string()}}), policy, 16});
  model.load(at::kCPU, at::kFloat);
  EXPECT_EQ(policy->initial_parameters().numel(), std::ssize(parameters));
  Sequence sequence(model, at::tensor(parameters));
  sequence.read(lm::Tokens(16, 5));
  return sequence.usage();
}

// Its scorer has two weights and a bias.
std::shared_ptr<Policy> linear_policy(const std::string& sharing, const std::string& scoring = "",
                                      const std::string& selection = "Binary") {
  return build<Policy>(
      "{_target_: ladon.memory.DeepPolicy, token_embedding: {_target_: ladon.memory.Spectrogram, stft_params: {n_fft: "
      "2, "
      "hop_length: 2}}, scoring_network: {_target_: ladon.memory.MlpScoring, " +
      scoring + "}, selection_criteria: {_target_: ladon.memory." + selection + "Selection}, " + sharing + "}");
}

// A bias of 1 passes all 16 slots, and one of -1 only the newest.
TEST(Sharing, EachLayerAndHeadUsesItsOwnParameters) {
  EXPECT_EQ(usage_under(linear_policy(""), {0, 0, -1}).kept_last, 1);
  EXPECT_EQ(usage_under(linear_policy("per_layer: true"), {0, 0, 1, 0, 0, -1}).kept_last, (16 + 1) / 2.0);

  const CacheUsage heads = usage_under(linear_policy("", "per_head: true"), {0, 0, 1, 0, 0, -1});
  EXPECT_EQ(heads.kept_last, 16);
  EXPECT_EQ(heads.passing_sum, 8);

  const CacheUsage both =
      usage_under(linear_policy("per_layer: true, per_head: true"), {0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, 1});
  EXPECT_EQ(both.kept_last, (1 + 16) / 2.0);
  EXPECT_EQ(both.passing_sum, (1 + 8) / 2.0);

  const auto thresholds = linear_policy("per_head: true", "shared: true", "Dynamic");
  const std::vector<float> parameters{0, 0, 3, /* the thresholds' logarithms */ 1, 2};
  const CacheUsage dynamic = usage_under(thresholds, parameters);
  const auto loss = [&](const std::string& target) {
    return build<AuxiliaryLoss>("{_target_: ladon.memory." + target + "}")
        ->measure(*thresholds, at::tensor(parameters), {&dynamic, 1});
  };
  EXPECT_EQ(loss("SparsityLoss"), 16);
  EXPECT_EQ(loss("SparsityLoss, sparsity_per_head: true"), 8);
  EXPECT_EQ(loss("L2Loss"), 3);
}

TEST(Sequence, NamesWhatIsWrongWithASelection) {
  struct Fixed final : Policy, LayerPolicy {
    explicit Fixed(at::Tensor given) : slots(std::move(given)) {}
    std::unique_ptr<LayerPolicy> start(int, const at::Tensor&) override { return std::make_unique<Fixed>(slots); }
    at::Tensor select(const lm::LayerCache&) override { return slots; }
    at::Tensor slots;
  };
  const auto fault = [](const at::Tensor& slots) {
    const std::string text = error_of([&] { usage_under(std::make_shared<Fixed>(slots), {}); });
    return text.substr(text.find("returned"));
  };
  const auto rows = [](const Indices& slots) { return at::tensor(slots).view({2, -1}); };
  EXPECT_EQ(fault(rows({1, 2, 4, 3})), "returned slot 3 after 4; each head's slots must ascend");
  EXPECT_EQ(fault(rows({1, 16, 3, 4})), "returned slot 16, but the cache has 0 to 15");
  EXPECT_EQ(fault(rows({1, 2}).flatten()), "returned the shape [2]; expected [2 heads, kept]");
  EXPECT_EQ(fault(rows({1, 2}).to(at::kBool)), "returned Bool values; expected the slots' indices as Long");
}

TEST(Sequence, NamesThePolicysFunctionInWhichLibtorchThrows) {
  struct Greedy final : Policy, LayerPolicy {
    std::unique_ptr<LayerPolicy> start(int, const at::Tensor&) override { return std::make_unique<Greedy>(); }
    at::Tensor select(const lm::LayerCache& cache) override { return std::get<1>(cache.positions().topk(48)); }
  };
  EXPECT_EQ(error_of([] { usage_under(std::make_shared<Greedy>(), {}); }),
            "in the memory policy's select() for layer 0, whose cache has 16 slots: selected index k out of range");
}

}  // namespace
}  // namespace ladon::test
