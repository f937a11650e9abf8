// Each baseline against kvpress itself, under kvpress's protocol.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <ladon/memory/memory_model.h>
#include <ladon/torch/safetensors.h>

#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

// A policy and a press, with {0} for the ratio.
struct Twins {
  const char* policy;
  const char* press;
};

constexpr Twins kvpress_twins[] = {  // NOLINT(modernize-avoid-c-arrays): the compiler counts them.
    {"Recency", "StreamingLLMPress({0}, n_sink=0)"},
    {"Recency, sinks: 2", "StreamingLLMPress({0}, n_sink=2)"},
    {"StreamingLlm", "StreamingLLMPress({0})"},
    {"StreamingLlm, rerotate: true", "KeyRerotationPress(StreamingLLMPress({0}))"},
    {"L2", "KnormPress({0})"},
    {"L2, rerotate: true", "KeyRerotationPress(KnormPress({0}))"},
    {"L2, skip_layers: [0, 1]", "PerLayerCompressionPress(KnormPress(), [0, 0, {0}, {0}])"},
    {"KeyDiff", "KeyDiffPress({0})"},
    {"Tova", "TOVAPress({0})"},
    {"SnapKv, window_share: 1", "SnapKVPress({0})"},
    {"SnapKv, window: 16, kernel: 7", "SnapKVPress({0}, window_size=16, kernel_size=7)"},
    {"PyramidKv, window_share: 1", "PyramidKVPress({0})"},
    {"PyramidKv, window: 8, beta: 4", "PyramidKVPress({0}, window_size=8, beta=4)"},
    {"ExpectedAttention", "ExpectedAttentionPress({0})"},
    {"ExpectedAttention, epsilon: 0.01, horizon: 16", "ExpectedAttentionPress({0}, 16, epsilon=0.01)"},
    {"ExpectedAttention, covariance: false, value_length: false, sinks: 1",
     "ExpectedAttentionPress({0}, n_sink=1, use_covariance=False, use_vnorm=False)"}};

TEST(Kvpress, KeepsTheSameTokensAndGivesTheSameLogits) {
  const std::filesystem::path packages = source_dir() / ".deps/kvpress";
  LADON_SKIP_WITHOUT_REFERENCE();
  if (!std::filesystem::exists(packages)) GTEST_SKIP() << "needs kvpress: scripts/test --reference";

  Map cases;
  for (const auto& [policy, press] : kvpress_twins) {
    // The longer context takes two passes.
    for (const auto& [ratio, context] : {std::pair(0.3, 131), std::pair(0.75, 301)}) {
      cases.set(std::to_string(cases.size()),
                Map{{"policy", fmt::format("{{_target_: ladon.memory.{}, compression_ratio: {}}}", policy, ratio)},
                    {"press", fmt::format(fmt::runtime(press), ratio)},
                    {"context", context}});
    }
  }
  const TempDir dir;
  const auto python = run_program({*reference_python(), source_dir() / "tests/plugins/memory/kvpress_reference.py",
                                   packages, dir.path(), to_json(cases)});
  ASSERT_EQ(python.status, 0) << python.err;

  const auto llama = build<lm::LanguageModel>("_target_: ladon.lm.PretrainedModel", {{"name", dir.path().string()}});
  llama->load(at::kCPU, at::kFloat);
  for (const auto& [name, own] : Config(cases).items()) {
    SCOPED_TRACE(own.get<std::string>("policy"));
    const Tensors expected = read_safetensors(dir.path() / (name + ".safetensors"));
    const std::span tokens(expected.at("tokens").const_data_ptr<lm::Token>(),
                           static_cast<std::size_t>(expected.at("tokens").numel()));
    const memory::MemoryModel model({.model = llama,
                                     .policy = build<memory::Policy>(own.get<std::string>("policy")),
                                     .update_every = std::nullopt,
                                     .compress_after = memory::PromptPart::context});
    memory::Sequence sequence(model, model.policy().initial_parameters());
    const auto context = own.get<std::int64_t>("context");
    sequence.update_at(context);
    const at::Tensor logits = sequence.read(tokens);

    for (std::size_t layer = 0; layer < sequence.cache().layers.size(); ++layer) {
      const at::Tensor kept = sequence.cache().layers[layer].positions().slice(1, 0, context - std::ssize(tokens));
      EXPECT_TRUE(kept.equal(expected.at(fmt::format("kept.{}", layer)))) << "layer " << layer;
    }
    EXPECT_LT(logits.sub(expected.at("logits")).abs().max().item<double>(), 1e-3);
  }
}

}  // namespace
}  // namespace ladon::test
