#include "plugins/lm/kernels/attention.h"

#include <array>
#include <cmath>
#include <deque>

#include <ATen/Context.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randn.h>

#include "tests/devices/devices.h"

namespace ladon::test {
namespace {

constexpr std::int64_t kv_heads = 2;
constexpr std::int64_t query_heads = 6;
constexpr std::int64_t head_size = 16;

struct Expected {
  at::Tensor mixed;
  at::Tensor weights;
};

// By the definition, in float64 on the CPU.
Expected attend_plainly(const at::Tensor& queries, const lm::LayerCache& cache, std::optional<std::int64_t> window) {
  const auto plain = [](const at::Tensor& each) {
    return each.cpu().to(at::kDouble).repeat_interleave(query_heads / each.size(0), 0);
  };
  const at::Tensor positions = plain(cache.positions());
  const at::Tensor ages = positions.slice(1, -queries.size(1)).unsqueeze(2).sub(positions.unsqueeze(1));
  const at::Tensor scores = plain(queries).bmm(plain(cache.keys()).transpose(1, 2)).div(std::sqrt(head_size));
  const at::Tensor weights = scores.masked_fill(ages.lt(0).logical_or(ages.ge(window.value_or(1000))), -1e9).softmax(2);
  return {weights.bmm(plain(cache.values())).transpose(0, 1).flatten(1), weights.unflatten(0, {kv_heads, -1}).mean(1)};
}

double distance(const at::Tensor& found, const at::Tensor& expected) {
  if (found.sizes() != expected.sizes()) return HUGE_VAL;
  return found.cpu().to(at::kDouble).sub(expected).abs().max().item<double>();
}

class Attention : public OnDevice {
 protected:
  at::Tensor draw(at::IntArrayRef shape, at::ScalarType dtype) const { return at::randn(shape).to(device(), dtype); }

  // Each head has kept other `kept` of 50 tokens, and then read `tokens` more.
  lm::KvCache cache_with(std::int64_t kept, std::int64_t tokens, at::ScalarType dtype) const {
    lm::KvCache cache(1);
    const auto read = [&](std::int64_t count, std::int64_t first) {
      cache.layers[0].append(draw({kv_heads, count, head_size}, dtype), draw({kv_heads, count, head_size}, dtype),
                             first);
    };
    if (kept > 0) {
      read(50, 0);
      cache.layers[0].keep(std::get<0>(at::rand({kv_heads, 50}).argsort().narrow(1, 0, kept).sort(1)).to(device()));
    }
    read(tokens, 50);
    return cache;
  }

  void expect_the_definition(const std::vector<std::int64_t>& kept, std::int64_t tokens, at::ScalarType dtype,
                             std::optional<std::int64_t> window, bool wants_weights) const {
    SCOPED_TRACE(testing::Message() << dtype << ", " << kept.size() << " sequences from " << kept[0] << ", " << tokens
                                    << " tokens, window " << window.value_or(0) << ", weights " << wants_weights);
    const lm::Tokens text(static_cast<std::size_t>(tokens));
    std::deque<lm::KvCache> caches;
    std::vector<lm::Reading> readings;
    std::vector<at::Tensor> weights(kept.size());
    for (std::size_t i = 0; i < kept.size(); ++i) {
      readings.push_back({text, &caches.emplace_back(cache_with(kept[i], tokens, dtype))});
      if (wants_weights)
        readings[i].pass.on_attention = [&weights, i](int, const at::Tensor& own) { weights[i] = own; };
    }
    const at::Tensor queries = draw({std::ssize(kept) * tokens, query_heads, head_size}, dtype).transpose(0, 1);
    const std::vector<at::Tensor> mixed = lm::attend_in_batch(queries, readings, {.window = window}).split(tokens);

    const double tolerance = at::elementSize(dtype) == 2 ? 0.05 : 1e-4;
    for (std::size_t i = 0; i < kept.size(); ++i) {
      const Expected expected = attend_plainly(queries.split(tokens, 1)[i], caches[i].layers[0], window);
      EXPECT_LT(distance(mixed.at(i), expected.mixed), tolerance);
      if (wants_weights) {
        EXPECT_LT(distance(weights[i], expected.weights), tolerance);
      }
    }
  }
};

TEST_P(Attention, AgreesWithItsDefinitionAloneAndInABatch) {
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16, at::kHalf, at::kDouble}) {
    for (const auto& kept : std::vector<std::vector<std::int64_t>>{{0}, {21}, {0, 0}, {13, 13}, {30, 0, 7}}) {
      for (const std::int64_t tokens : {1, 11}) {
        for (const std::optional<std::int64_t> window : {std::optional<std::int64_t>(), {9}}) {
          for (const bool wants_weights : {false, true})
            expect_the_definition(kept, tokens, dtype, window, wants_weights);
        }
      }
    }
  }
}

// With the kernel that stores all weights switched off, libtorch throws if no other takes the arguments.
TEST_P(Attention, NeedsNeitherTheQuadraticKernelNorCudnn) {
  at::Context& context = at::globalContext();
  context.setSDPUseMath(GetParam() == "simulated");  // It has no other.
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
    for (const std::optional<std::int64_t> window : {std::optional<std::int64_t>(), {9}}) {
      for (const std::int64_t kept : {0, 21}) expect_the_definition({kept}, 11, dtype, window, /*wants_weights=*/false);
      expect_the_definition({30, 7}, 1, dtype, window, /*wants_weights=*/false);

      const lm::LayerCache cache = cache_with(0, 20, dtype).layers[0];
      const at::Tensor queries = draw({1, query_heads, 20, head_size}, dtype);
      const at::Tensor trained =
          lm::attend_within(window, queries, cache.keys().unsqueeze(0), cache.values().unsqueeze(0), 0);
      EXPECT_LT(distance(trained[0], attend_plainly(queries[0], cache, window).mixed),
                dtype == at::kFloat ? 1e-4 : 0.05);
    }
  }
  context.setSDPUseMath(true);
  EXPECT_TRUE(device().is_cpu() || !context.userEnabledCuDNNSDP());
}

LADON_ON_DEVICES(Attention, "cpu", "simulated", "cuda");

TEST(Batches, HoldSequencesThatAreAlikeAndNotTooLong) {
  const lm::Tokens text(2);
  std::deque<lm::KvCache> caches;
  std::vector<lm::Reading> readings;
  for (const std::int64_t slots : {10, 10, 10, 10, 10, 10, 12000, 10}) {
    const at::Tensor keys = at::randn({1, slots, 1});
    caches.emplace_back(1).layers[0].append(keys, keys, 0);
    readings.push_back({text, &caches.back()});
  }
  readings[2].tokens = readings[2].tokens.first(1);
  readings[4].pass.on_attention = [](int, const at::Tensor&) {};
  std::vector<std::size_t> sizes;
  for (std::span<const lm::Reading> left = readings; !left.empty(); left = left.subspan(sizes.back())) {
    sizes.push_back(lm::count_batchable(left, {}));
  }
  EXPECT_EQ(sizes, (std::vector<std::size_t>{2, 1, 1, 1, 2, 1}));
}

}  // namespace
}  // namespace ladon::test
