// CTest runs these once more for each older set of instructions.

#include <ATen/Context.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/silu.h>
#include <gtest/gtest.h>

#include <ladon/lm/kv_cache.h>

#include "plugins/lm/kernels/attention.h"
#include "plugins/lm/kernels/cpu_attention.h"
#include "plugins/lm/kernels/cpu_rows.h"
#include "plugins/lm/kernels/huge_pages.h"
#include "plugins/lm/kernels/projection.h"

namespace ladon::test {
namespace {

TEST(Kernels, PanelsMultiplyAsTheMatrixDoesWhateverTheOtherRows) {
  const at::Tensor exact = at::randn({192, 37});
  const at::Tensor bias = at::randn({192});
  for (const at::Tensor& weight : {exact, exact.to(at::kBFloat16).to(at::kFloat)}) {
    const at::Tensor prepared = lm::prepare_projection(weight);
    EXPECT_EQ(prepared.nbytes(), weight.nbytes() / (weight.is_same(exact) ? 1 : 2));
    for (const std::int64_t count : {1, 5, 7, 71, 133}) {
      const at::Tensor rows = at::randn({count, 37});
      const at::Tensor product = lm::project(rows, prepared, bias);
      EXPECT_TRUE(product.allclose(at::linear(rows, weight, bias), 1e-5, 1e-5)) << count;
      EXPECT_TRUE(product[-1].equal(lm::project(rows[-1], prepared, bias))) << count;
    }
  }
}

// Whether `found` is the float64 `exact`, to within the rounding of its own type and an absolute `slack`.
bool is_rounding_of(const at::Tensor& found, const at::Tensor& exact, double slack = 1e-5) {
  const double relative = found.scalar_type() == at::kBFloat16 ? 1 / 256.0 : 1e-5;
  return found.sizes() == exact.sizes() && found.to(at::kDouble).allclose(exact, relative, slack);
}

// The CPU's own products take only a multiple of 32 inputs, and a gate needs an even number of panels.
TEST(Kernels, ProjectionsAndGatesRoundOnlyTheirResults) {
  at::manual_seed(1);
  using Sizes = std::array<std::int64_t, 2>;
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
    for (const auto& [outputs, inputs] : {Sizes{256, 96}, {128, 37}}) {
      const at::Tensor weight = at::randn({outputs, inputs}, dtype);
      const at::Tensor bias = at::randn({outputs}, dtype);
      const at::Tensor prepared = lm::HugePages().copy(lm::prepare_projection(weight));
      for (const std::int64_t count : {0, 1, 2, 3, 5, 16, 17, 211}) {
        SCOPED_TRACE(testing::Message() << dtype << ", " << count << " rows of " << inputs);
        const at::Tensor rows = at::randn({count, inputs}, dtype);
        const at::Tensor exact = at::linear(rows.to(at::kDouble), weight.to(at::kDouble));
        const at::Tensor product = lm::project(rows, prepared, bias);
        EXPECT_EQ(product.scalar_type(), dtype);
        EXPECT_TRUE(is_rounding_of(product, exact.add(bias)));
        EXPECT_TRUE(product.slice(0, -1).equal(lm::project(rows.slice(0, -1), prepared, bias)));
        const std::vector<at::Tensor> halves = exact.chunk(2, 1);
        EXPECT_TRUE(is_rounding_of(lm::project_gated(rows, prepared), at::silu(halves[0]).mul(halves[1]), 1e-4));
      }
    }
  }
}

TEST(Kernels, HugePagesKeepEachTensorApart) {
  lm::HugePages pages;
  const std::vector originals{at::randn({3, 5}).t(), at::randn({7}, at::kBFloat16), at::randn({1}).expand({17 << 20}),
                              at::randn({2, 2}, at::kDouble)};
  std::vector<at::Tensor> copies;
  for (const at::Tensor& original : originals) copies.push_back(pages.copy(original));
  for (std::size_t i = 0; i < copies.size(); ++i) {
    EXPECT_TRUE(copies[i].is_contiguous() && copies[i].equal(originals[i])) << i;
  }
}

TEST(Kernels, NormsAndRotationsRoundOnlyTheirResults) {
  at::manual_seed(1);
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
    for (const std::int64_t size : {2, 64, 150}) {
      const at::Tensor heads = at::randn({70, 5, size}, dtype).transpose(0, 1).narrow(0, 1, 3);
      const at::Tensor scale = at::randn({size}, dtype);
      const at::Tensor cosines = at::randn({70, size}, dtype);
      const at::Tensor sines = at::randn({70, size}, dtype);
      const at::Tensor exact = heads.to(at::kDouble);
      ASSERT_TRUE(lm::suit_row_kernels(heads, scale));
      EXPECT_TRUE(is_rounding_of(lm::rms_norm_on_cpu(heads, scale, 0.1),
                                 exact.mul(exact.square().mean(2, /*keepdim=*/true).add(0.1).rsqrt()).mul(scale)));
      EXPECT_TRUE(is_rounding_of(lm::rotate_on_cpu(heads, cosines, sines),
                                 exact.mul(cosines).add(exact.roll(size / 2, 2).mul(sines))));
      EXPECT_FALSE(lm::suit_row_kernels(heads, scale.clone().set_requires_grad(true)));
    }
  }
}

void expect_the_defined_attention(const std::array<std::int64_t, 4>& sizes, at::ScalarType dtype) {
  const auto [tokens, slots, group, size] = sizes;
  SCOPED_TRACE(testing::Message() << dtype << ", " << tokens << " tokens, " << slots << " slots, size " << size);
  const at::Tensor queries = at::randn({tokens, 2 * group, size}, dtype).transpose(0, 1).mul(6);
  const at::Tensor keys = at::randn({2, slots + 5, size}, dtype).narrow(1, 0, slots);
  const at::Tensor values = at::randn({2, size, slots}, dtype).transpose(1, 2);
  const auto by_query_head = [repeats = group](const at::Tensor& each) {
    return each.to(at::kDouble).repeat_interleave(repeats, 0);
  };
  const at::Tensor scores = queries.to(at::kDouble).bmm(by_query_head(keys).transpose(1, 2)).div(std::sqrt(size));
  const at::Tensor weights = scores.add(scores.new_full({tokens, slots}, -1e9).triu(slots - tokens + 1)).softmax(2);

  // A CPU that multiplies bfloat16 rounds the weights by which it mixes the values, but not those that it reports.
  const lm::Attended found = lm::attend_on_cpu(queries, keys, values, /*wants_weights=*/true);
  EXPECT_TRUE(is_rounding_of(found.mixed, weights.bmm(by_query_head(values)), dtype == at::kFloat ? 1e-4 : 1e-2));
  EXPECT_TRUE(found.weights.to(at::kDouble).allclose(weights.unflatten(0, {2, group}).mean(1), 1e-4, 1e-30));
  EXPECT_TRUE(found.mixed.equal(lm::attend_on_cpu(queries, keys, values, /*wants_weights=*/false).mixed));
  const lm::Attended alone = lm::attend_on_cpu(queries.slice(1, -1), keys, values, /*wants_weights=*/true);
  EXPECT_TRUE(alone.mixed.equal(found.mixed.slice(1, -1)) && alone.weights.equal(found.weights.slice(1, -1)));
}

TEST(Kernels, AttentionAgreesWithItsDefinitionWhateverTheOtherTokens) {
  at::manual_seed(1);
  using Sizes = std::array<std::int64_t, 4>;
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
    for (const Sizes& sizes : {Sizes{1, 1, 1, 11},
                               {1, 90, 3, 64},
                               {1, 9, 40, 11},
                               {2, 2, 2, 1},
                               {31, 45, 1, 32},
                               {130, 133, 3, 11},
                               {17, 300, 4, 80}}) {
      expect_the_defined_attention(sizes, dtype);
    }
  }
}

// A cache of two heads that have each kept other 60 of 100 tokens, and then read `tokens` more.
lm::LayerCache evicted_cache(std::int64_t tokens, at::ScalarType dtype) {
  lm::LayerCache cache;
  cache.append(at::randn({2, 100, 8}, dtype), at::randn({2, 100, 8}, dtype), 0);
  cache.keep(std::get<0>(at::rand({2, 100}).argsort().narrow(1, 0, 60).sort(1)));
  cache.append(at::randn({2, tokens, 8}, dtype), at::randn({2, tokens, 8}, dtype), 100);
  return cache;
}

// Float32 takes ladon's kernel, and float64 the operations that other devices use.
TEST(Kernels, AWindowHidesTokensByTheirPositionsInEachHead) {
  at::manual_seed(1);
  using Sizes = std::array<std::int64_t, 2>;
  for (const at::ScalarType dtype : {at::kFloat, at::kDouble}) {
    for (const auto& [tokens, window] : {Sizes{1, 1}, {1, 30}, {5, 1}, {5, 30}, {130, 7}, {130, 150}, {5, 1000}}) {
      SCOPED_TRACE(testing::Message() << dtype << ", " << tokens << " tokens, window " << window);
      const lm::LayerCache cache = evicted_cache(tokens, dtype);
      const at::Tensor queries = at::randn({6, tokens, 8}, dtype);
      const auto by_query_head = [](const at::Tensor& each) { return each.repeat_interleave(3, 0); };
      const at::Tensor ages = at::arange(100, 100 + tokens).unsqueeze(1).sub(cache.positions().unsqueeze(1));
      const at::Tensor is_hidden = ages.lt(0).logical_or(ages.ge(window));
      const at::Tensor scores = queries.bmm(by_query_head(cache.keys()).transpose(1, 2)).div(std::sqrt(8));
      const at::Tensor weights = scores.masked_fill(by_query_head(is_hidden), -1e9).softmax(2);
      const at::Tensor mixed = weights.bmm(by_query_head(cache.values())).transpose(0, 1).flatten(1);

      at::Tensor reported;
      const lm::Pass reporting{.on_attention = [&](int, const at::Tensor& attention) { reported = attention; }};
      for (const lm::Pass& pass : {lm::Pass{}, reporting}) {
        EXPECT_TRUE(lm::attend(queries, cache, {.window = window}, pass).allclose(mixed, 1e-4, 1e-5));
      }
      EXPECT_TRUE(reported.to(dtype).allclose(weights.unflatten(0, {2, 3}).mean(1), 1e-4, 1e-30));
    }
  }
}

TEST(Kernels, TrainingHasTheSameWindowAsGeneration) {
  at::manual_seed(1);
  const at::Tensor queries = at::randn({1, 6, 40, 8});
  const at::Tensor keys = at::randn({1, 2, 40, 8});
  const at::Tensor values = at::randn({1, 2, 40, 8});
  lm::LayerCache cache;
  cache.append(keys[0], values[0], 0);
  for (const std::int64_t window : {1, 7, 39, 40}) {
    const at::Tensor generated = lm::attend(queries[0], cache, {.window = window}, {});
    EXPECT_TRUE(lm::attend_within(window, queries, keys, values, /*drop=*/0)[0].allclose(generated, 1e-4, 1e-5))
        << window;
  }
}

TEST(LayerCache, ACopyAndItsOriginalGoOnByThemselves) {
  const at::Tensor tokens = at::randn({2, 5, 3});
  const auto add = [&](lm::LayerCache& cache, std::int64_t token) {
    cache.append(tokens.narrow(1, token, 1), tokens.narrow(1, token, 1), token);
  };
  const auto holds = [&](const lm::LayerCache& cache) {
    return cache.keys().equal(tokens.index_select(1, cache.positions()[0]));
  };
  lm::LayerCache original;
  for (const std::int64_t token : {0, 1, 2}) add(original, token);
  lm::LayerCache copy = original;
  const lm::LayerCache untouched = original;
  add(original, 3);
  add(copy, 4);
  EXPECT_EQ(original.positions().max().item<int>(), 3);
  original.keep(original.positions().narrow(1, 2, 2).clone());
  EXPECT_TRUE(holds(original) && holds(copy) && holds(untouched));
  EXPECT_EQ(copy.positions()[0].sum().item<int>(), 0 + 1 + 2 + 4);
  EXPECT_EQ(untouched.positions()[0].sum().item<int>(), 0 + 1 + 2);
}

}  // namespace
}  // namespace ladon::test
