// A program written against release 0.1, with the public headers of the plugins that are built on libtorch.

#include <ATen/ops/arange.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include <ladon/evolution/algorithm.h>
#include <ladon/ladon.h>
#include <ladon/memory/auxiliary_loss.h>
#include <ladon/memory/deep_policy.h>
#include <ladon/memory/evaluator.h>
#include <ladon/memory/generator.h>
#include <ladon/torch/device.h>
#include <ladon/torch/random.h>
#include <ladon/torch/run_checkpoints.h>
#include <ladon/train/schedule.h>
#include <ladon/train/strategy.h>

#include "tests/support/support.h"

namespace release_0_1 {

namespace lm = ladon::lm;
namespace memory = ladon::memory;
namespace train = ladon::train;
using at::Tensor;
using ladon::Tensors;
using Files = std::map<std::string, std::string>;

// Each interface, with every function that it lets a plugin override. A change to one fails to compile, and a new pure
// function fails the assertion below.

struct Data : train::Data {
  train::DataInfo load(train::DataCache& cache) override {
    cache.get("own", [] { return Tensors(); });
    return {.task = train::Task::regression,
            .inputs = 1,
            .outputs = 1,
            .sizes = {{train::Split::train, 8}},
            .bos = {},
            .eos = {},
            .fingerprint = "own",
            .files = {}};
  }
  train::Batch batch(train::Split /*split*/, std::span<const std::int64_t> examples) const override {
    return {.inputs = at::ones({std::ssize(examples), 1}),
            .targets = at::zeros({std::ssize(examples), 1}).fill_(train::no_target)};
  }
};

struct Model : train::Model {
  std::vector<train::Layer> layers(const train::DataInfo& data) override {
    return {{.weights = {{.name = "w", .shape = {data.size(train::Split::train)}}},
             .forward = [](const Tensor& input, std::span<const Tensor> weights, bool /*training*/) {
               return input.mul(weights[0]);
             }}};
  }
  Tensors initial_weights() const override { return {{"w", at::ones({1})}}; }
  Tensors to_stored(Tensors weights) const override { return weights; }
  Tensors from_stored(Tensors stored) const override { return stored; }
  Files files() const override { return {}; }
};

struct Objective : train::Objective {
  void check(const train::DataInfo& /*data*/) const override {}
  std::vector<std::string> statistics() const override { return {}; }
  Sums score(const Tensor& outputs, const Tensor& targets) const override {
    return {.loss = outputs.sum(), .count = targets.sum(), .statistics = {}};
  }
};

struct Optimizer : train::Optimizer {
  double learning_rate() const override { return 1; }
  Tensors initial_state(const Tensor& /*weight*/) const override { return {}; }
  void update(std::span<const Parameter> parameters, std::int64_t /*step*/, double rate) const override {
    for (const Parameter& each : parameters) each.weight.sub_(each.gradient.add(each.state.at(each.name)), rate);
  }
};

struct Schedule : train::Schedule {
  double factor(std::int64_t /*done*/, std::int64_t /*total*/) const override { return 1; }
};

struct Engine : train::Engine {
  void restore(const train::Snapshot& /*snapshot*/) override {}
  train::Snapshot snapshot() override { return {.weights = {}, .optimizer = {}, .engine = {}}; }
  std::int64_t steps_per_call() const override { return 1; }
  std::vector<Numbers> train(std::span<const train::Step> steps) override {
    return {{{"loss", steps[0].rate * static_cast<double>(steps[0].number + steps[0].examples[0])}}};
  }
  Numbers evaluate(train::Split /*split*/, std::int64_t /*examples*/) override { return {}; }
};

struct Strategy : train::Strategy {
  std::unique_ptr<train::Engine> start(ladon::TorchGroup& group, const train::Workload& work) const override {
    group.send(at::ones({work.batch_size}, work.dtype), 1, 0).wait();
    group.recv(at::ones({work.micro_batch_size.value_or(1)}), 1, 0).wait();
    const bool is_whole =
        work.data && work.objective && work.optimizer && !work.layers.empty() && work.clip_norm && work.seed > 0;
    return is_whole ? std::make_unique<Engine>() : nullptr;
  }
};

struct Algorithm : ladon::evolution::Algorithm {
  void start(const Tensor& /*initial*/, std::uint64_t /*seed*/) override {}
  Tensor ask() override { return {}; }
  void tell(const Tensor& /*candidates*/, std::span<const double> /*fitness*/) override {}
  Tensor solution() const override { return {}; }
  Tensors state() const override { return {}; }
  void restore(const Tensors& /*state*/) override {}
};

struct Tokenizer : lm::Tokenizer {
  lm::Tokens encode(std::string_view text) const override { return {text.begin(), text.end()}; }
  std::string decode(std::span<const lm::Token> tokens) const override { return {tokens.begin(), tokens.end()}; }
  std::optional<lm::Token> bos() const override { return {}; }
  std::optional<lm::Token> eos() const override { return {}; }
  std::int64_t vocabulary() const override { return 256; }
  Files files() const override { return {}; }
};

struct LanguageModel : lm::LanguageModel {
  const lm::ModelInfo& info() const override { return shape; }
  void load(at::Device /*device*/, at::ScalarType /*dtype*/) override {}
  Tensor forward(std::span<const lm::Token> tokens, lm::KvCache& cache, const lm::Pass& pass) const override {
    const Tensor states = at::ones({1, std::ssize(tokens), 2});
    cache.layers[0].append(states, states, cache.tokens_seen);
    cache.tokens_seen += std::ssize(tokens);
    if (pass.on_attention && pass.full_precision_attention) pass.on_attention(0, states);
    return pass.logits ? at::zeros({shape.vocabulary}) : Tensor();
  }
  std::vector<Tensor> forward_together(std::span<const lm::Reading> readings) const override {
    return lm::LanguageModel::forward_together(readings);
  }
  lm::ModelInfo shape{.layers = 1, .kv_heads = 1, .vocabulary = 256, .bos = {}, .eos = {}};
};

struct FirstTwo : memory::LayerPolicy {
  void read(std::span<const lm::Token> /*tokens*/) override {}
  void observe(const Tensor& /*attention*/) override {}
  Tensor select(const lm::LayerCache& cache) override {
    EXPECT_TRUE(cache.keys().equal(cache.values()) && cache.positions().size(1) == cache.length());
    return at::arange(2).unsqueeze(0);
  }
  std::optional<double> passing() const override { return {}; }
  std::unique_ptr<memory::LayerPolicy> fork(const Tensor& /*parameters*/) const override {
    return std::make_unique<FirstTwo>();
  }
};

struct Policy : memory::Policy {
  std::unique_ptr<memory::LayerPolicy> start(int /*layer*/, const Tensor& /*parameters*/) override {
    return std::make_unique<FirstTwo>();
  }
  void fit(const lm::ModelInfo& /*model*/) override {}
  Tensor initial_parameters() const override { return at::zeros({0}); }
  Tensor scoring_parameters(const Tensor& parameters) const override { return parameters; }
  bool reads_attention() const override { return false; }
  std::int64_t stride() const override { return 1; }
  memory::Normalizer* normalizer() override { return nullptr; }
};

struct History : memory::TokenHistory {
  void observe(const Tensor& /*attention*/) override {}
  Tensor features(const memory::Slots& slots) override { return slots.keys.add(slots.values).add(slots.positions); }
  void keep(const Tensor& /*slots*/) override {}
  std::unique_ptr<memory::TokenHistory> fork() const override { return nullptr; }
};

struct Embedding : memory::TokenEmbedding {
  std::int64_t size() const override { return 1; }
  std::unique_ptr<memory::TokenHistory> start() override { return std::make_unique<History>(); }
  bool reads_attention() const override { return false; }
  std::int64_t stride() const override { return 1; }
  memory::Normalizer* normalizer() override { return nullptr; }
};

struct Scorer : memory::ScoringNetwork {
  Tensor initial_parameters(std::int64_t features) const override { return at::zeros({features}); }
  Tensor score(const Tensor& features, const Tensor& parameters) const override { return features.matmul(parameters); }
  memory::Sharing sharing() const override { return {.per_layer = true, .per_head = true, .shared = false}; }
};

struct Selection : memory::Selection {
  Tensor initial_parameters() const override { return {}; }
  Result select(const Tensor& scores, const Tensor& /*parameters*/) const override {
    return {.kept = scores, .passing = scores};
  }
  memory::Sharing sharing() const override { return {}; }
};

struct Sampler : memory::TaskSampler {
  memory::Batch draw(memory::Split split, const Draw& draw) const override {
    if (split == memory::Split::train && !draw.tasks && !draw.records_per_task && !draw.contexts_per_task &&
        draw.seed == 0)
      return {};
    return {{.task = &task, .records = {&record}}};
  }
  memory::Task task{.name = "own",
                    .prompt_template = "{context} {input}",
                    .metric = memory::Metric::token_f1,
                    .max_new_tokens = 1,
                    .first_line = true,
                    .by_characters = false};
  memory::Record record{
      .row = 0, .input = "who?", .context = "Ada", .answers = {"Ada"}, .all_classes = {}, .dataset = ""};
};

struct Evaluator : memory::Evaluator {
  const memory::MemoryModel& model() const override { return *own; }
  void load(at::Device /*device*/, at::ScalarType /*dtype*/) override {}
  std::vector<memory::Outcome> evaluate(const memory::TaskBatch& /*records*/, memory::Policy& /*policy*/,
                                        const Tensor& /*members*/) override {
    return {{.score = 1, .cache = {}}};
  }
  std::shared_ptr<memory::MemoryModel> own;
};

struct Loss : memory::AuxiliaryLoss {
  Loss() : AuxiliaryLoss({.coeff = 2, .adaptive_target = {}, .adaptation_rate = 0.1}) {}
  double measure(const memory::Policy& /*policy*/, const Tensor& /*parameters*/,
                 std::span<const memory::CacheUsage> used) const override {
    return used[0].kept_sum + used[0].passing_sum + used[0].kept_last;
  }
};

template <class... Classes>
constexpr bool are_complete = (std::is_default_constructible_v<Classes> && ...);
static_assert(are_complete<Data, Model, Objective, Optimizer, Schedule, Engine, Strategy, Algorithm, Tokenizer,
                           LanguageModel, Policy, Embedding, Scorer, Selection, Sampler, Evaluator, Loss>);

TEST(Release_0_1_Torch, TensorsGroupsAndCheckpoints) {
  const ladon::test::TempDir run;
  const ladon::Job job(
      {.config = ladon::Config(ladon::Map{{"device", "cpu"}, {"dtype", "bfloat16"}}), .output_dir = run.path()});
  const std::shared_ptr<ladon::TorchGroup> group = ladon::torch_group(job);
  EXPECT_TRUE(group->device() == job.config().get<at::Device>("device") &&
              job.config().get<at::ScalarType>("dtype") == at::kBFloat16);
  const Tensors tensors = {{"w", at::ones({2})}};
  group->all_reduce(tensors.at("w"), ladon::TorchGroup::Reduction::sum);
  group->broadcast_from(0, tensors.at("w"));
  ladon::write_safetensors(run.path() / "w", ladon::unpack_tensors(ladon::pack_tensors(tensors)));
  EXPECT_TRUE(ladon::require_tensor(ladon::read_safetensors(run.path() / "w"), "w", {2}).equal(at::ones({2})));
  EXPECT_EQ(ladon::derive_seed(1, "batch", 2), 17639911745522800861U);

  const ladon::RunCheckpoints checkpoints(job.output_dir(), *group);
  checkpoints.write("last", [&] {
    return ladon::RunCheckpoints::Contents{
        .state = {{"step", 1}}, .parts = {{"model", tensors}}, .files = {{"a.txt", "a"}}};
  });
  checkpoints.keep_last_as("step_1");
  checkpoints.prune(0);
  const ladon::Checkpoint last = checkpoints.recover_last().value();
  last.verify();
  last.copy_to(checkpoints.folder("copy"));
  ladon::Checkpoint::write(checkpoints.folder("linked"), {}, {{"model", last.file("model")}});
  EXPECT_EQ(checkpoints.names(), (std::vector<std::string>{"copy", "last", "linked"}));
  EXPECT_TRUE(checkpoints.find("linked")->has("model") && checkpoints.open(last.folder()).read("model").contains("w"));
  EXPECT_EQ(last.state().get<int>("step"), 1);
  EXPECT_THROW(ladon::Checkpoint(run.path()).verify(), ladon::DamagedCheckpoint);
}

TEST(Release_0_1_Torch, AModelUnderAPolicy) {
  memory::MemoryModel model({.model = std::make_shared<LanguageModel>(),
                             .policy = std::make_shared<Policy>(),
                             .update_every = 4,
                             .chunk_size = 2,
                             .full_precision_attention = true});
  model.load(at::kCPU, at::kFloat);
  Policy other;
  model.admit(other);
  const lm::Tokens tokens = Tokenizer().encode("123456789");
  memory::Sequence sequence(model, model.policy().initial_parameters());
  sequence.end_within(99);
  const std::span<const lm::Token> rest = sequence.read_opening(tokens);
  memory::Sequence twin = sequence.fork(other.initial_parameters()).value();
  EXPECT_EQ(sequence.read(rest).numel(), model.info().vocabulary);
  const std::vector<memory::Sequence::Reading> readings = {{.sequence = &twin, .tokens = rest, .wants_logits = true}};
  memory::Sequence::read_together(readings);
  const memory::CacheUsage& used = twin.usage();
  EXPECT_TRUE(used.tokens == 9 && used.updates == 2 && used.length == 3 && used.peak == 6 && model.update_every() == 4);
  EXPECT_EQ(Loss().coefficient() * Loss().measure(other, {}, {&used, 1}), 20);

  const Sampler sampler;
  EXPECT_EQ(sampler.task.prompt(sampler.record), "Ada who?");
  EXPECT_EQ(sampler.task.score("Ada", sampler.record), 1);
}

TEST(Release_0_1_Torch, GeneratingUnderAStoredPolicy) {
  const std::filesystem::path source = ladon::test::source_dir();
  const memory::Generator generator(
      {.model = source / "data/tiny-llama",
       .policy = source / "tests/compatibility/release_0.1/stored/namm/policy.safetensors",
       .device = at::kCPU,
       .dtype = at::kFloat,
       .plugin_folders = {}});
  const memory::Generator::Result result = generator.generate("Ada Berg left. Who left?", 1);
  EXPECT_GT(result.cache.tokens, 3);
  EXPECT_LT(result.text.size(), 20U);
}

}  // namespace release_0_1
