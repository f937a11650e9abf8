#include <set>

#include <ATen/ops/arange.h>
#include <gtest/gtest.h>

#include <ladon/files.h>
#include <ladon/lm/language_model.h>
#include <ladon/torch/safetensors.h>

#include "plugins/lm/models/architectures/llama.h"
#include "plugins/lm/models/cached_model.h"
#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;
using lm::LanguageModel;

std::shared_ptr<LanguageModel> load_model(const std::string& name, at::ScalarType dtype = at::kFloat,
                                          const Arguments& arguments = {}) {
  auto model = build<LanguageModel>("_target_: ladon.lm.PretrainedModel\nname: " + name, arguments);
  model->load(at::kCPU, dtype);
  return model;
}

// The largest error in any logit, over passes that are first, long and single, with fused attention and without.
double worst_error(const LanguageModel& model, const fs::path& expected_file) {
  const Tensors expected = read_safetensors(expected_file);
  const std::span ids(expected.at("ids").const_data_ptr<lm::Token>(),
                      static_cast<std::size_t>(expected.at("ids").numel()));
  at::Tensor worst = expected.at("logits").new_zeros({});
  for (const lm::Pass& pass : {lm::Pass{}, lm::Pass{.on_attention = [](int, const at::Tensor&) {}}}) {
    lm::KvCache cache(model.info().layers);
    for (const std::size_t count : {std::size_t{40}, std::size_t{1}, ids.size() - 42, std::size_t{1}}) {
      const at::Tensor logits =
          model.forward(ids.subspan(static_cast<std::size_t>(cache.tokens_seen), count), cache, pass);
      worst = worst.maximum(logits.sub(expected.at("logits")[cache.tokens_seen - 1]).abs().max());
    }
  }
  return worst.item<double>();
}

TEST(Llama, AgreesWithTransformersOnSmolLM2) {
  LADON_SKIP_WITHOUT_REFERENCE();
  const TempDir dir;
  const std::string name = "HuggingFaceTB/SmolLM2-135M-Instruct";
  const auto model = load_model(name);
  run_reference({"pretrained_logits", name, dir.path() / "expected"});
  EXPECT_LT(worst_error(*model, dir.path() / "expected"), 1e-3);
}

TEST(Llama, AgreesWithTransformersOnEachVariant) {
  LADON_SKIP_WITHOUT_REFERENCE();
  const TempDir dir;
  run_reference({"llama_variants", dir.path()});
  ASSERT_TRUE(fs::exists(dir.path() / "sharded/model.safetensors.index.json"));
  for (const char* variant : {"tied", "sharded", "llama3", "linear", "stretched"}) {
    const fs::path folder = dir.path() / variant;
    EXPECT_LT(worst_error(*load_model(folder), folder / "expected.safetensors"), 1e-3) << variant;
  }

  std::set<fs::path> shards;
  for (const auto& [tensor, file] :
       Config(load(dir.path() / "sharded/model.safetensors.index.json"))["weight_map"].items())
    shards.insert(dir.path() / "sharded" / file.as<std::string>());
  Tensors doubled = read_safetensors(*shards.begin());
  doubled.merge(read_safetensors(*shards.rbegin()));
  write_safetensors(*shards.begin(), doubled);
  EXPECT_TRUE(error_of([&] { load_model(dir.path() / "sharded"); }).ends_with(" and in another shard"));

  // transformers has no static NTK rule, but the same model with the usual base must reach the stretched one.
  const fs::path folder = dir.path() / "stretched";
  Value config = load(folder / "config.json");
  config.edit_map().erase("rope_parameters");
  write_file(folder / "config.json", to_json(config));
  const Map ntk{{"type", "dynamic"}, {"override", "ntk"}, {"factor", 4}, {"alpha", 2}};
  EXPECT_LT(worst_error(*load_model(folder, at::kFloat, {{"rope_scaling", ntk}}), folder / "expected.safetensors"),
            1e-3);
  EXPECT_GT(worst_error(*load_model(folder), folder / "expected.safetensors"), 0.1);
}

// The same after an eviction of all but every third of the first 40 tokens.
double worst_error_after_eviction(const LanguageModel& model, const fs::path& expected_file) {
  const Tensors expected = read_safetensors(expected_file);
  const std::span ids(expected.at("ids").const_data_ptr<lm::Token>(), 60);
  lm::KvCache cache(model.info().layers);
  model.forward(ids.first(40), cache, {});
  for (lm::LayerCache& layer : cache.layers) {
    layer.keep(at::arange(0, 40, 3, at::kLong).repeat({model.info().kv_heads, 1}));
  }
  at::Tensor worst = expected.at("logits").new_zeros({});
  for (const std::size_t count : {1, 10, 1, 8}) {
    const at::Tensor logits = model.forward(ids.subspan(static_cast<std::size_t>(cache.tokens_seen), count), cache, {});
    worst = worst.maximum(logits.sub(expected.at("logits")[cache.tokens_seen - 1]).abs().max());
  }
  return worst.item<double>();
}

TEST(LlamaRelatives, AgreeWithTransformersWithAndWithoutWindowsAndAfterEviction) {
  LADON_SKIP_WITHOUT_REFERENCE();
  const TempDir dir;
  run_reference({"llama_relatives", dir.path()});
  for (const std::string name : {"mistral", "qwen2", "qwen3"}) {
    EXPECT_LT(worst_error(*load_model(dir.path() / name), dir.path() / name / "expected.safetensors"), 1e-3) << name;
    const fs::path folder = dir.path() / (name + "_window");
    const auto windowed = load_model(folder);
    EXPECT_LT(worst_error(*windowed, folder / "expected.safetensors"), 1e-3) << name;
    EXPECT_LT(worst_error_after_eviction(*windowed, folder / "evicted.safetensors"), 1e-3) << name;
  }
}

TEST(LlamaRelatives, RefuseLayerTypesThatDoNotFit) {
  const TempDir dir;
  const auto refusal = [&](const std::string& types) {
    const std::string error = unquoted(error_of([&] {
      load_model(edited_tiny_llama(dir, "config.json", R"("llama")", R"("qwen3", "layer_types": )" + types));
    }));
    return error.substr(error.find("layer_types"));
  };
  EXPECT_EQ(refusal(R"(["full_attention"])"), "layer_types: expected a type for each of the 2 layers, found 1");
  EXPECT_EQ(refusal(R"(["full_attention", "sliding_attention"])"),
            "layer_types[1]: this layer has a sliding window, but the model's is switched off");
  EXPECT_EQ(
      refusal(R"(["linear_attention"])"),
      "layer_types[0]: the layer type 'linear_attention' is not supported; full_attention and sliding_attention are");
}

TEST(Llama, Bfloat16StaysNearFloat32) {
  const auto tokenizer =
      build<lm::Tokenizer>("_target_: ladon.lm.PretrainedTokenizer", {{"name", tiny_llama().string()}});
  const lm::Tokens prompt = tokenizer->encode("<s>Notes: Ada Berg called. Ben Cruz left.\nFull name: Ada");
  const auto logits = [&](at::ScalarType dtype) {
    const auto model = load_model(tiny_llama(), dtype);
    lm::KvCache cache(model->info().layers);
    return model->forward(prompt, cache, {});
  };
  const at::Tensor rounded = logits(at::kBFloat16);
  EXPECT_EQ(tokenizer->decode(lm::Tokens{rounded.argmax().item<lm::Token>()}), " Berg");
  EXPECT_TRUE(rounded.allclose(logits(at::kFloat), 0, 0.3));
  EXPECT_FALSE(rounded.equal(logits(at::kFloat)));
}

TEST(Llama, TheCacheIsNotCopiedAtEveryToken) {
  const auto model = load_model(tiny_llama());
  lm::KvCache cache(model->info().layers);
  int moves = 0;
  at::Tensor before;
  for (int i = 0; i < 200; ++i) {
    model->forward(lm::Tokens{5}, cache, {.logits = false});
    const at::Tensor now = cache.layers[0].keys();
    moves += before.defined() && !now.is_alias_of(before) ? 1 : 0;
    before = now;
  }
  EXPECT_EQ(cache.layers[0].length(), 200);
  EXPECT_LE(moves, 8);
}

class WindowedLlama final : public lm::Llama {
 public:
  using Llama::Llama;
  std::optional<std::int64_t> window(int layer) const override { return layer == 0 ? 2 : 4; }
};

// Through the windows of the two layers, the last token sees the 1 + 3 tokens before it.
TEST(Llama, EachLayerAttendsWithinItsOwnWindow) {
  const auto llama = std::make_shared<WindowedLlama>(Config(load(tiny_llama() / "config.json")), std::nullopt);
  lm::CachedModel model(llama, llama->info(), [&] {
    return lm::from_stored(llama->layout(), read_safetensors(tiny_llama() / "model.safetensors"));
  });
  model.load(at::kCPU, at::kFloat);
  const auto logits = [&](const lm::Tokens& tokens) {
    lm::KvCache cache(model.info().layers);
    return model.forward(tokens, cache, {});
  };
  const at::Tensor original = logits({10, 11, 12, 13, 14, 15, 16});
  EXPECT_TRUE(original.equal(logits({20, 21, 12, 13, 14, 15, 16})));
  EXPECT_FALSE(original.equal(logits({10, 11, 22, 13, 14, 15, 16})));
}

TEST(Llama, NamesTheLineOfAModelThatIsMissing) {
  const TempDir dir;
  const auto error = [](const fs::path& name) { return unquoted(error_of([&] { load_model(name); })); };
  EXPECT_EQ(error(dir.path() / "absent"), "test.yaml:2: name: no model '" + (dir.path() / "absent").string() +
                                              "': there is no such folder, and it is not a name on the hub");
  EXPECT_EQ(error(dir.path()), "test.yaml:2: name: the folder '" + dir.path().string() + "' has no config.json");
  fs::copy(tiny_llama() / "config.json", dir.path());
  EXPECT_EQ(error(dir.path()), "test.yaml:2: name: the folder '" + dir.path().string() + "' has no model.safetensors");
  dir.write("model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_EQ(error(dir.path()), "cannot read " + (dir.path() / "model.safetensors").string() +
                                   ": it is cut short, or is not a safetensors file");
}

TEST(Llama, RefusesARopeFactorThatNoRuleWouldUse) {
  const std::string node = "_target_: ladon.lm.PretrainedModel\nname: unused\nrope_scaling: {factor: 4}";
  EXPECT_TRUE(error_of([&] {
                build<lm::LanguageModel>(node);
              }).starts_with("test.yaml:3: rope_scaling.factor: has no effect without a type"));
}

TEST(Llama, RefusesByNameWhatItWouldComputeWrongly) {
  const TempDir dir;
  const auto refusal = [&](const std::string& from, const std::string& to) {
    return unquoted(error_of([&] { load_model(edited_tiny_llama(dir, "config.json", from, to)); }));
  };
  const std::string file = dir.path() / "model/config.json";
  EXPECT_EQ(refusal(R"("llama")", R"("gemma")"),
            "test.yaml:2: name: the architecture 'gemma' is not supported; llama, mistral, qwen2, qwen3 and gpt2 are");
  EXPECT_EQ(refusal(R"("silu")", R"("gelu")"),
            file + ":11: hidden_act: the activation 'gelu' is not supported; silu is");
  EXPECT_EQ(
      refusal(R"("default")", R"("yarn")"),
      file + ":24: rope_parameters: the RoPE scaling 'yarn' is not supported; default, linear, llama3 and ntk are");
  EXPECT_EQ(
      refusal(R"("num_hidden_layers": 2)", R"("num_hidden_layers": 3)"),
      "the model's weights do not fit its config.json: the tensor 'model.layers.2.input_layernorm.weight' is absent");
}

TEST(Gpt2, AgreesWithTransformersOnDistilGpt2AndOnEachVariant) {
  LADON_SKIP_WITHOUT_REFERENCE();
  const TempDir dir;
  const std::string name = "distilbert/distilgpt2";
  const auto model = load_model(name);
  run_reference({"gpt2_cases", name, dir.path()});
  EXPECT_LT(worst_error(*model, dir.path() / "expected"), 1e-3);
  for (const char* variant : {"untied", "headless"}) {
    const fs::path folder = dir.path() / variant;
    EXPECT_LT(worst_error(*load_model(folder), folder / "expected.safetensors"), 1e-3) << variant;
  }

  const auto small = load_model(dir.path() / "untied");
  lm::KvCache cache(small->info().layers);
  small->forward(lm::Tokens(160, 1), cache, {});
  EXPECT_TRUE(error_of([&] {
                small->forward(lm::Tokens{1}, cache, {});
              }).starts_with("the model has 160 positions, and was given 161 tokens"));
}

TEST(Gpt2, RefusesByNameWhatItWouldComputeWrongly) {
  const TempDir dir;
  const auto refusal = [&](const std::string& more, const Arguments& arguments = {}) {
    dir.write("config.json", R"({"model_type": "gpt2")" + more + "}");
    return unquoted(error_of([&] { load_model(dir.path(), at::kFloat, arguments); }));
  };
  const std::string file = dir.path() / "config.json";
  EXPECT_EQ(refusal(R"(, "scale_attn_by_inverse_layer_idx": true)"),
            file + ":1: scale_attn_by_inverse_layer_idx: only false is supported");
  EXPECT_EQ(
      refusal(R"(, "activation_function": "relu")"),
      file +
          ":1: activation_function: the activation 'relu' is not supported; gelu_new, gelu_pytorch_tanh and gelu are");
  EXPECT_NE(refusal("", {{"rope_scaling", Map{{"type", "linear"}}}}).find("GPT-2 has no rotary embedding to scale"),
            std::string::npos);
}

}  // namespace
}  // namespace ladon::test
