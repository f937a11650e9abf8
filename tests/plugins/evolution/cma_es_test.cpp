#include <cmath>

#include <ATen/ops/arange.h>
#include <ATen/ops/linalg_eigvalsh.h>
#include <ATen/ops/ones.h>
#include <gtest/gtest.h>

#include <ladon/evolution/algorithm.h>

#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

using evolution::Algorithm;

constexpr std::int64_t dimensions = 6;

std::shared_ptr<Algorithm> started(const std::string& options, std::uint64_t seed = 1, std::int64_t n = dimensions) {
  auto algorithm = build<Algorithm>("{_target_: ladon.evolution.CmaEs, init_sigma: 0.5, " + options + "}");
  algorithm->start(at::ones({n}, at::kDouble), seed);
  return algorithm;
}

// Maximises minus an ellipsoid whose longest axis is 243 times its shortest.
void evolve(Algorithm& algorithm, int generations) {
  for (int i = 0; i < generations; ++i) {
    const at::Tensor candidates = algorithm.ask();
    const at::Tensor scales = at::arange(candidates.size(1), at::kDouble).remainder(6).mul(std::log(3)).exp();
    const at::Tensor fitness = candidates.mul(scales).square().sum(1).neg();
    algorithm.tell(candidates, {fitness.const_data_ptr<double>(), static_cast<std::size_t>(fitness.numel())});
  }
}

TEST(CmaEs, LearnsTheShapeOfAnEllipsoid) {
  const auto algorithm = started("pop_size: 12");
  evolve(*algorithm, 200);
  EXPECT_LT(algorithm->solution().abs().max().item<double>(), 1e-6);
  const at::Tensor variances = at::linalg_eigvalsh(algorithm->state().at("covariance"));
  EXPECT_NEAR(std::log(variances[-1].div(variances[0]).item<double>()), 2 * std::log(243), 1.5);
}

TEST(CmaEs, WorksWithTheSmallestPopulations) {
  for (const char* options : {"pop_size: 2", "pop_size: 3", "pop_size: 4, elite_ratio: 0"}) {
    const auto algorithm = started(options, 1, 2);
    evolve(*algorithm, 100);
    EXPECT_LT(algorithm->solution().norm().item<double>(), 0.5) << options;
  }
}

TEST(CmaEs, ContinuesExactlyFromItsStateAtEveryGeneration) {
  const std::string options = "pop_size: 8, decompose_every: 3";
  const auto undisturbed = started(options);
  evolve(*undisturbed, 8);

  std::string saved = pack_tensors(started(options)->state());
  for (int generation = 0; generation < 8; ++generation) {
    const auto resumed = started(options);
    resumed->restore(unpack_tensors(saved));
    evolve(*resumed, 1);
    saved = pack_tensors(resumed->state());
  }
  EXPECT_EQ(saved, pack_tensors(undisturbed->state()));
}

TEST(CmaEs, DrawsAnewForEachSeed) {
  EXPECT_TRUE(started("", 1)->ask().equal(started("", 1)->ask()));
  EXPECT_FALSE(started("", 1)->ask().equal(started("", 2)->ask()));
}

TEST(CmaEs, PutsOffTheMatrixAndItsDecomposition) {
  const auto algorithm = started("pop_size: 8", 1, 300);
  EXPECT_FALSE(algorithm->state().contains("covariance"));
  evolve(*algorithm, 2);
  EXPECT_EQ(algorithm->state().at("decomposed_at").item<int>(), 0);
  evolve(*algorithm, 8);
  EXPECT_GT(algorithm->state().at("decomposed_at").item<int>(), 0);
}

TEST(CmaEs, CanOfferTheFittestCandidate) {
  const auto algorithm = started("pop_size: 4, prefer_mean_to_best: false");
  const at::Tensor first = algorithm->ask();
  algorithm->tell(first, std::vector{1.0, 3.0, 3.0, 2.0});
  algorithm->tell(algorithm->ask(), std::vector{3.0, 0.0, 0.0, 0.0});
  EXPECT_TRUE(algorithm->solution().equal(first[1]));
}

TEST(CmaEs, RefusesWhatItCannotUse) {
  const auto algorithm = started("pop_size: 2");
  EXPECT_EQ(error_of([&] { algorithm->tell(algorithm->ask(), std::vector{1.0, std::nan("")}); }),
            "CMA-ES was given a fitness that is not a number");
  EXPECT_EQ(error_of([&] { algorithm->restore(started("pop_size: 4")->state()); }),
            "it was evolved with pop_size 4, not 2");
  EXPECT_EQ(error_of([&] { algorithm->restore(started("pop_size: 2", 1, 3)->state()); }),
            "the tensor 'mean' has the shape [3], expected [6]");
  EXPECT_EQ(unquoted(error_of([] { started("d_sigma: 0"); })), "test.yaml:1: d_sigma: must be above 0");
}

}  // namespace
}  // namespace ladon::test
