#include <ATen/ops/scalar_tensor.h>
#include <fmt/format.h>

#include <ladon/memory/deep_policy.h>
#include <ladon/memory/memory_model.h>

#include "plugins/lm/models/architectures/table.h"
#include "plugins/lm/models/cached_model.h"
#include "plugins/memory/policy/normalizer.h"
#include "tests/plugins/vectors/vectors.h"

namespace ladon::test {
namespace {

using namespace memory;

std::shared_ptr<TokenEmbedding> spectrogram(int n_fft = 32, int hop = 16, double gamma = 0.99) {
  return build<TokenEmbedding>(fmt::format(R"(
    _target_: ladon.memory.Spectrogram
    stft_params: {{n_fft: {0}, hop_length: {1}, window_fn: {{window_length: {0}}}}}
    output_params: {{ema_params: {{coeff: {2}}}, online_output_normalization: true}})",
                                           n_fft, hop, gamma));
}

std::shared_ptr<ScoringNetwork> bam() {
  return build<ScoringNetwork>(R"(
    _target_: ladon.memory.LayeredScoring
    layers: [{_target_: ladon.memory.Attention}, {_target_: ladon.memory.Mlp}])");
}

// The vectors have a row for each query head, where a policy gets their mean for each KV head.
at::Tensor grouped(const Config& attention, std::int64_t kv_heads) {
  return tensor(attention).unflatten(0, {kv_heads, -1}).mean(1);
}

// Binary selection that keeps a record of its work.
struct Recorder final : Selection {
  struct Call {
    at::Tensor scores;
    Result result;
  };

  Result select(const at::Tensor& scores, const at::Tensor& parameters) const override {
    return calls.emplace_back(Call{scores, binary->select(scores, parameters)}).result;
  }

  std::shared_ptr<Selection> binary = build<Selection>("_target_: ladon.memory.BinarySelection");
  mutable std::vector<Call> calls;
};

std::shared_ptr<Policy> whole_policy(const Config& file, const std::shared_ptr<Recorder>& recorder) {
  const auto embedding = build<TokenEmbedding>("{_target_: ladon.memory.WithRecency, start_recency_from: 0}",
                                               {{"token_embedding", spectrogram()}});
  auto policy =
      build<Policy>("_target_: ladon.memory.DeepPolicy",
                    {{"token_embedding", embedding}, {"scoring_network", bam()}, {"selection_criteria", recorder}});
  policy->normalizer()->restore({{"normalizer.mean", tensor(file["norm_mean"])},
                                 {"normalizer.variance", tensor(file["norm_var"])},
                                 {"normalizer.count", at::scalar_tensor(1, at::kLong)}});
  return policy;
}

TEST(Vectors, Spectrogram) {
  const Config file = vectors("spectrogram");
  const auto make = [&] {
    return spectrogram(file.get<int>("n_fft"), file.get<int>("hop"), file.get<double>("gamma"));
  };
  const auto without_statistics = make();
  const auto collecting = make();
  collecting->normalizer()->collect_in(Phase::evaluation);
  const auto raw = without_statistics->start();
  const auto normalised = collecting->start();

  for (const Config& update : file["updates"].elements()) {
    // One takes the rows all at once, as in a prompt, and the other one by one, as in decoding.
    const at::Tensor attention = grouped(update["attention"], file.get<int>("kv_heads"));
    normalised->observe(attention);
    for (const at::Tensor& row : attention.split(1, 1)) raw->observe(row);
    EXPECT_TRUE(close_to(raw->features({}), update["ema"], 1e-7));
    EXPECT_TRUE(close_to(normalised->features({}), update["normalised"]));

    const Moments& pending = collecting->normalizer()->pending();
    EXPECT_TRUE(close_to(pending.mean, update["running_mean"], 1e-7));
    EXPECT_TRUE(close_to(pending.variance, update["running_var"], 1e-7));
    EXPECT_EQ(pending.count, update.get<int>("running_count"));
    if (!update.contains("then_keep")) continue;
    raw->keep(tensor(update["then_keep"], at::kLong));
    normalised->keep(tensor(update["then_keep"], at::kLong));
  }
}

TEST(Vectors, Recency) {
  const Config file = vectors("recency");
  const at::Tensor positions = tensor(file["positions"], at::kLong);
  const Map waves{{"embed_dim", file["dim"].value()}, {"max_freq", file["max_freq"].value()}};
  for (const Config& each : file["cases"].elements()) {
    const auto embedding = build<TokenEmbedding>("_target_: ladon.memory.WithRecency",
                                                 {{"token_embedding", spectrogram()},
                                                  {"recency_embedding", waves},
                                                  {"start_recency_from", each["start_recency_from"].value()}});
    const auto history = embedding->start();
    history->observe(positions.new_zeros({positions.size(0), embedding->stride(), positions.size(1)}, at::kFloat));
    EXPECT_TRUE(close_to(history->features({positions}).narrow(2, 0, file.get<int>("dim")), each["embedding"]));
  }
}

TEST(Vectors, Bam) {
  const Config file = vectors("bam");
  const at::Tensor features = tensor(file["features"]);
  const at::Tensor parameters = tensor(file["params"]);
  EXPECT_TRUE(bam()->initial_parameters(features.size(2)).equal(parameters.mul(0)));
  EXPECT_TRUE(close_to(bam()->score(features, parameters), file["scores"]));
}

TEST(Vectors, Selection) {
  const std::map<std::string, std::string> targets{{"binary", "Binary"}, {"dynamic", "Dynamic"}, {"topk", "TopK"}};
  for (const Config& each : vectors("selection")["cases"].elements()) {
    const auto kind = each.get<std::string>("kind");
    Arguments arguments{{"cache_size", each["cache_size"].value()}};
    if (kind == "dynamic") arguments.emplace_back("dynamic_thresh", each["threshold"].value());
    const auto selection = build<Selection>("_target_: ladon.memory." + targets.at(kind) + "Selection", arguments);
    const Selection::Result result = selection->select(tensor(each["scores"]), selection->initial_parameters());
    EXPECT_TRUE(equal_to(result.kept, each["kept"]));
    EXPECT_TRUE(equal_to(result.passing, each["passing"]));
  }
}

TEST(Vectors, Policy) {
  const Config file = vectors("policy");
  const auto heads = file.get<std::int64_t>("kv_heads");
  const auto delay = file.get<std::int64_t>("delay");
  const auto recorder = std::make_shared<Recorder>();
  const auto policy = whole_policy(file, recorder);

  for (int layer = 0; layer < std::ssize(file["updates.0"].elements()); ++layer) {
    const auto at_work = policy->start(layer, tensor(file["params"]));
    lm::LayerCache cache;
    for (std::int64_t seen = 0; const Config& update : file["updates"].elements()) {
      const Config expected = update[std::to_string(layer)];
      const at::Tensor attention = grouped(expected["attention"], heads);
      const at::Tensor blank = attention.new_zeros({heads, delay, 1});
      cache.append(blank, blank, std::exchange(seen, seen + delay));
      at_work->observe(attention);
      cache.keep(at_work->select(cache));

      EXPECT_TRUE(close_to(recorder->calls.back().scores, expected["scores"]));
      EXPECT_TRUE(equal_to(recorder->calls.back().result.kept, expected["kept"]));
      EXPECT_TRUE(equal_to(recorder->calls.back().result.passing, expected["passing"]));
      EXPECT_TRUE(equal_to(cache.positions(), expected["kept_positions"]));
    }
  }
}

class TinyLlamaVectors : public testing::Test {
 protected:
  void expect_generation(const std::shared_ptr<Policy>& policy, const at::Tensor& parameters, const Config& expected) {
    const auto architecture = lm::read_llama(file["config"], std::nullopt);
    const auto llama = std::make_shared<lm::CachedModel>(architecture, architecture->info(), [&] {
      Tensors weights;
      for (const auto& [name, node] : file["weights"].items()) weights[name] = tensor(node);
      return lm::from_stored(architecture->layout(), weights);
    });
    MemoryModel model({llama, policy, file.get<int>("delay"), file.get<int>("chunk")});
    model.load(at::kCPU, at::kFloat);

    Sequence sequence(model, parameters);
    auto next = file.get<lm::Tokens>("prompt.data");
    lm::Tokens generated;
    const at::Tensor logits = tensor(expected["logits"]).zero_();
    for (const at::Tensor& row : logits.unbind()) {
      next = {row.copy_(sequence.read(next)).argmax().item<lm::Token>()};
      generated.push_back(next[0]);
    }
    EXPECT_EQ(generated, expected.get<lm::Tokens>("generated.data"));
    EXPECT_TRUE(close_to(logits, expected["logits"]));
  }

  Config file = vectors("tiny_llama");
  std::shared_ptr<Recorder> recorder = std::make_shared<Recorder>();
};

TEST_F(TinyLlamaVectors, WithEviction) {
  expect_generation(whole_policy(file, recorder), tensor(file["params"]), file);
  std::size_t call = 0;
  for (const Config& update : file["updates"].elements()) {
    for (const Config& layer : update.elements()) {
      EXPECT_TRUE(close_to(recorder->calls.at(call).scores, layer["scores"]));
      EXPECT_TRUE(equal_to(recorder->calls.at(call++).result.kept, layer["kept"]));
    }
  }
  EXPECT_EQ(recorder->calls.size(), call);
}

TEST_F(TinyLlamaVectors, ZeroParametersKeepEverything) {
  const auto policy = whole_policy(file, recorder);
  expect_generation(policy, policy->initial_parameters(), file["full_cache"]);
}

TEST_F(TinyLlamaVectors, FusedAttentionGivesTheSame) {
  const auto policy = build<Policy>("_target_: ladon.memory.Recency");
  expect_generation(policy, policy->initial_parameters(), file["full_cache"]);
}

}  // namespace
}  // namespace ladon::test
