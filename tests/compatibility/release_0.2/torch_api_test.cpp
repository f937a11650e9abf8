// A program written against release 0.2, with what the headers of its libtorch plugins added to those of 0.1. The parts
// of a module's training are in plugin.cpp.

#include <gtest/gtest.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/optimizer.h>

#include <ladon/ladon.h>
#include <ladon/lm/add_bos.h>
#include <ladon/lm/chat.h>
#include <ladon/lm/text_stream.h>
#include <ladon/memory/deep_policy.h>
#include <ladon/memory/evaluator.h>
#include <ladon/memory/generator.h>
#include <ladon/train/own_loop.h>
#include <ladon/train/strategy.h>

#include "tests/support/support.h"

namespace release_0_2 {

namespace lm = ladon::lm;
namespace memory = ladon::memory;
namespace train = ladon::train;
using at::Tensor;
using ladon::Config;
using ladon::Map;

// Each interface, with every function that 0.2 lets a plugin override. A change to one fails to compile, and so does a
// new pure function.

struct ByteStream : lm::TokenStream {
  void add(std::string_view piece, bool /*ends*/, lm::Tokens& tokens) override {
    for (const unsigned char byte : piece) tokens.push_back(byte);
  }
};

struct Chat : lm::Chat {
  lm::ChatTokens prompt(std::span<const lm::Message> messages) const override { return conversation(messages); }
  lm::ChatTokens conversation(std::span<const lm::Message> messages) const override {
    return {.tokens = answer(messages[0].content), .messages = {{.begin = 0, .end = messages[0].content.size()}}};
  }
  lm::Tokens answer(std::string_view content) const override { return {content.begin(), content.end()}; }
  std::optional<lm::Token> end_of_turn() const override { return {}; }
  std::string jinja() const override { return "{{ messages[0].content }}"; }
};

struct Bytes : lm::Tokenizer {
  lm::Tokens encode(std::string_view text) const override {
    lm::Tokens tokens;
    stream()->add(text, true, tokens);
    return tokens;
  }
  std::string decode(std::span<const lm::Token> tokens) const override { return {tokens.begin(), tokens.end()}; }
  std::optional<lm::Token> bos() const override { return {}; }
  std::optional<lm::Token> eos() const override { return {}; }
  std::int64_t vocabulary() const override { return 256; }
  std::map<std::string, std::string> files() const override { return {}; }

  std::unique_ptr<lm::TokenStream> stream() const override { return std::make_unique<ByteStream>(); }
  lm::Tokens encode_continuation(std::string_view text) const override { return encode(text); }
  std::optional<lm::Token> added_bos() const override { return {}; }
  std::optional<std::string> chat_template() const override { return Chat().jinja(); }
  std::shared_ptr<const lm::Chat> chat(const Config& /*setting*/) const override { return std::make_shared<Chat>(); }
};

struct Ones : lm::LanguageModel {
  const lm::ModelInfo& info() const override { return shape; }
  void load(at::Device /*device*/, at::ScalarType /*dtype*/) override {}
  Tensor forward(std::span<const lm::Token> tokens, lm::KvCache& cache, const lm::Pass& pass) const override {
    const Tensor states = at::ones({1, std::ssize(tokens), 2});
    cache.layers[0].append(states, states, cache.tokens_seen);
    cache.tokens_seen += std::ssize(tokens);
    if (pass.on_queries) pass.on_queries(0, states);
    return pass.logits ? at::zeros({shape.vocabulary}) : Tensor();
  }
  lm::ModelInfo shape{.layers = 1, .kv_heads = 1, .vocabulary = 256, .bos = {}, .eos = {}, .rotary_frequencies = {1}};
};

/// Keeps the first two slots, and multiplies their keys by the number of queries that it has seen.
struct Revising : memory::LayerPolicy {
  void observe_queries(const Tensor& queries) override { seen += queries.size(1); }
  Tensor select(const lm::LayerCache& /*cache*/) override { return at::arange(2).unsqueeze(0); }
  void revise(lm::LayerCache& cache) override { cache.replace_keys(cache.keys() * seen); }

  std::int64_t seen = 0;
};

struct Querying : memory::Policy {
  std::unique_ptr<memory::LayerPolicy> start(int /*layer*/, const Tensor& /*parameters*/) override {
    return std::make_unique<Revising>();
  }
  bool reads_queries() const override { return true; }
  bool awaits_question() const override { return awaits; }
  memory::Budget* budget() override { return nullptr; }

  bool awaits = false;
};

struct History : memory::TokenHistory {
  void observe(const Tensor& /*attention*/) override {}
  Tensor features(const memory::Slots& slots) override { return slots.keys; }
  void keep(const Tensor& /*slots*/) override {}
  void observe_queries(const Tensor& /*queries*/) override {}
};

struct Embedding : memory::TokenEmbedding {
  std::int64_t size() const override { return 2; }
  std::unique_ptr<memory::TokenHistory> start() override { return std::make_unique<History>(); }
  bool reads_queries() const override { return true; }
  void fit(const lm::ModelInfo& /*model*/) override {}
};

struct Evaluator : memory::Evaluator {
  const memory::MemoryModel& model() const override { return *own; }
  void load(at::Device /*device*/, at::ScalarType /*dtype*/) override {}
  std::vector<memory::Outcome> evaluate(const memory::TaskBatch& records, memory::Policy& policy,
                                        const Tensor& members) override {
    return answer(records, policy, members).outcomes;
  }
  Result answer(const memory::TaskBatch& /*records*/, memory::Policy& /*policy*/, const Tensor& /*members*/) override {
    return {.outcomes = {{.score = 1, .cache = {}}}, .predictions = {"Ada"}};
  }
  std::map<std::string, double> metrics(std::span<const memory::Outcome> outcomes) const override {
    return {{"first", outcomes[0].score}};
  }
  std::shared_ptr<memory::MemoryModel> own;
};

static_assert(std::is_default_constructible_v<Embedding> && std::is_default_constructible_v<Evaluator>);
static_assert(std::is_same_v<decltype(train::Workload::frozen_sizes), std::vector<std::int64_t>>);

std::filesystem::path tiny_llama() { return ladon::test::source_dir() / "data/tiny-llama"; }

std::filesystem::path stored_policy() {
  return ladon::test::source_dir() / "tests/compatibility/release_0.2/stored/namm/policy.safetensors";
}

std::shared_ptr<ladon::Registry> shipped_targets() {
  const std::filesystem::path plugins = ladon::test::ladon_program().parent_path() / "../lib/ladon/plugins";
  return std::make_shared<ladon::Registry>(std::vector{plugins});
}

TEST(Release_0_2_Torch, ALoopOfOnesOwn) {
  const ladon::test::TempDir run;
  ladon::Job job({.config = Config(ladon::parse_yaml("optimizer: {_target_: torch.optim.SGD, lr: 0.5, momentum: 0.5}")),
                  .output_dir = run.path(),
                  .builder = shipped_targets()});
  const std::shared_ptr<ladon::TorchGroup> group = ladon::torch_group(job);
  ladon::Tensors weights = {{"weight", at::zeros({1, 1})}, {"bias", at::zeros({1})}};
  ladon::Tensors moments;
  for (int start = 0; start < 2; ++start) {
    torch::nn::Linear module(1, 1);
    train::DistributedDataParallel replicas(*group, *module, /*bucket_mb=*/1);
    const std::unique_ptr<torch::optim::Optimizer> optimizer = train::make_optimizer(job, "optimizer", *module);
    train::load_module_state(*module, weights);
    if (start > 0) train::load_optimizer_state(*optimizer, *module, moments);
    replicas.backward(module(at::ones({1})).sum());
    optimizer->step();
    weights = train::module_state(*module);
    moments = train::optimizer_state(*optimizer, *module);
  }
  EXPECT_EQ(weights.at("bias").item<float>(), -1.25);
  EXPECT_EQ(moments.at("bias/momentum_buffer").item<float>(), 1.5);
}

TEST(Release_0_2_Torch, ChatsAndStreamsOfText) {
  const std::shared_ptr<ladon::Registry> registry = shipped_targets();
  const auto tokenizer = registry->instantiate<lm::Tokenizer>(
      Config(Map{{"_target_", "ladon.lm.PretrainedTokenizer"}, {"name", tiny_llama().string()}}));
  EXPECT_FALSE(tokenizer->chat_template() || tokenizer->chat(Config("auto")));
  const std::shared_ptr<const lm::Chat> chat = tokenizer->chat(Config(ladon::parse_yaml(
      "{system: {after: '. '}, user: {before: 'Q:', after: '?'}, assistant: {before: ' A:', after: '{eos}'}}")));
  const std::vector<lm::Message> messages = {{.role = lm::Role::system, .content = "Be brief"},
                                             {.role = lm::Role::user, .content = "Who"},
                                             {.role = lm::Role::assistant, .content = "Ada"}};
  EXPECT_EQ(tokenizer->decode(chat->prompt(std::span(messages).first(2)).tokens), "Be brief. Q:Who? A:");
  const lm::ChatTokens whole = chat->conversation(messages);
  EXPECT_EQ(whole.messages.at(2).end - whole.messages.at(2).begin, chat->answer("Ada").size() + 1);
  EXPECT_EQ(chat->end_of_turn(), tokenizer->eos());

  lm::Tokens tokens;
  const std::unique_ptr<lm::TokenStream> encoder = tokenizer->stream();
  encoder->add("Gr", false, tokens);
  encoder->add("öße", true, tokens);
  EXPECT_EQ(tokens, tokenizer->encode("Größe"));
  lm::TextStream decoder(*tokenizer);
  std::string text;
  for (const lm::Token token : tokens) text += decoder.add(token);
  EXPECT_EQ(text + decoder.finish(), "Größe");
}

TEST(Release_0_2_Torch, APolicyThatReadsQueriesRunsOnceAfterTheContext) {
  memory::MemoryModel model({.model = std::make_shared<Ones>(),
                             .policy = std::make_shared<Querying>(),
                             .update_every = std::nullopt,
                             .chunk_size = std::nullopt,
                             .compress_after = memory::PromptPart::context});
  model.load(at::kCPU, at::kFloat);
  Querying awaiting;
  awaiting.awaits = true;
  EXPECT_TRUE(model.schedule(awaiting) == (memory::UpdateSchedule{.every = {}, .after = memory::PromptPart::question}));
  EXPECT_FALSE(model.schedule(model.policy()).is_every_pass());

  memory::Sequence sequence(model, model.policy().initial_parameters());
  sequence.update_at(6);
  sequence.read(Bytes().encode("123456789"));
  const memory::CacheUsage& used = sequence.usage_at_logits();
  EXPECT_TRUE(used.updates == 1 && used.tokens_at_update == 6 && used.peak_at_logits == 5 && !used.has_unpruned_logits);
  EXPECT_EQ(sequence.cache().layers[0].keys()[0][0][0].item<float>(), 6);
}

TEST(Release_0_2_Torch, MetricsOfSubstrings) {
  memory::Task task;
  task.chat_template = false;
  memory::Record record;
  record.answers = {"12", "34"};
  task.metric = memory::Metric::substring;
  EXPECT_EQ(task.score("It is 12.", record), 1);
  task.metric = memory::Metric::all_substrings;
  EXPECT_EQ(task.score("It is 12.", record), 0.5);
}

TEST(Release_0_2_Torch, AStoredPolicyKeepsItsLayersShares) {
  const std::shared_ptr<ladon::Registry> registry = shipped_targets();
  const auto model = registry->instantiate<memory::MemoryModel>(
      Config(Map{{"_target_", "ladon.memory.MemoryModel"},
                 {"model", Map{{"_target_", "ladon.lm.PretrainedModel"}, {"name", tiny_llama().string()}}},
                 {"memory_policy", Map{{"_target_", "ladon.memory.SavedPolicy"}, {"file", stored_policy().string()}}},
                 {"update_every", nullptr},
                 {"compress_after", "context"}}));
  model->load(at::kCPU, at::kFloat);
  memory::Sequence sequence(*model, model->policy().initial_parameters());
  sequence.update_at(80);
  sequence.read(lm::Tokens(81, 70));
  EXPECT_EQ(sequence.cache().layers.front().length(), 24);
  EXPECT_EQ(sequence.cache().layers.back().length(), 58);
}

TEST(Release_0_2_Torch, GeneratingUnderAStoredPolicyWithAnotherBudget) {
  const auto usage = [](std::optional<std::int64_t> cache_size, std::optional<double> ratio) {
    const memory::Generator generator({.model = tiny_llama(),
                                       .policy = stored_policy(),
                                       .cache_size = cache_size,
                                       .compression_ratio = ratio,
                                       .add_bos_token = lm::AddBos(lm::Auto()),
                                       .chat_template = "auto"});
    return generator.generate("Ada Berg left. The road looks wet. The river stays quiet. Who left?", 2).cache;
  };
  EXPECT_EQ(usage(8, std::nullopt).kept_last, 8);
  const memory::CacheUsage halved = usage(std::nullopt, 0.5);
  EXPECT_NEAR(halved.kept_last, static_cast<double>(halved.tokens_at_update) / 2, 1);
}

}  // namespace release_0_2
