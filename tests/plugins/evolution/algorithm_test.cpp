#include <cmath>

#include <ATen/ops/arange.h>
#include <ATen/ops/linalg_eigvalsh.h>
#include <ATen/ops/ones.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <ladon/compose.h>
#include <ladon/evolution/algorithm.h>
#include <ladon/job.h>

#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

using evolution::Algorithm;

constexpr std::int64_t dimensions = 6;

std::shared_ptr<Algorithm> started(const std::string& options, std::uint64_t seed = 1, std::int64_t n = dimensions,
                                   const std::string& target = "CmaEs") {
  auto algorithm = build<Algorithm>("{_target_: ladon.evolution." + target + ", init_sigma: 0.5, " + options + "}");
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

TEST(Algorithms, ContinueExactlyFromTheirStateAtEveryGeneration) {
  for (const auto& [target, options] : {std::pair("CmaEs", "pop_size: 8, decompose_every: 3"),
                                        {"SeparableCmaEs", "pop_size: 8"},
                                        {"OpenAiEs", "pop_size: 8, decay: 0.9, weight_decay: 0.1"}}) {
    const auto undisturbed = started(options, 1, dimensions, target);
    evolve(*undisturbed, 8);

    std::string saved = pack_tensors(started(options, 1, dimensions, target)->state());
    for (int generation = 0; generation < 8; ++generation) {
      const auto resumed = started(options, 1, dimensions, target);
      resumed->restore(unpack_tensors(saved));
      evolve(*resumed, 1);
      saved = pack_tensors(resumed->state());
    }
    EXPECT_EQ(saved, pack_tensors(undisturbed->state())) << target;
  }
}

// Through the app `minimize`. The separable search cannot follow Rosenbrock's bent valley quickly, and OpenAI-ES learns
// no shape at all, so less is asked of those. At the start the three functions are 4, 1010101 and 3.
TEST(Algorithms, MinimiseTheSphereTheEllipsoidAndRosenbrock) {
  const std::map<std::string, std::map<std::string, double>> targets{
      {"cma_es", {{"sphere", 1e-8}, {"ellipsoid", 1e-8}, {"rosenbrock", 1e-8}}},
      {"sep_cma_es", {{"sphere", 1e-8}, {"ellipsoid", 1e-8}, {"rosenbrock", 0.1}}},
      {"openai_es", {{"sphere", 1e-4}, {"ellipsoid", 10}, {"rosenbrock", 1}}}};
  for (const auto& [algorithm, by_function] : targets) {
    for (const auto& [function, target] : by_function) {
      const Config config = compose(source_dir() / "cfgs", "minimize",
                                    {"evolution=" + algorithm, "problem.function=" + function, "problem.dimensions=4",
                                     fmt::format("problem.target={}", target)});
      Job job({.config = config, .builder = {std::shared_ptr<void>(), &plugins()}});
      EXPECT_LT(build<App>("_target_: minimize")->run(job).at("value"), target) << algorithm << " on " << function;
    }
  }
}

TEST(OpenAiEs, TakesATieAsNoEvidenceAndNeedsPairs) {
  const auto algorithm = started("pop_size: 4", 1, dimensions, "OpenAiEs");
  algorithm->tell(algorithm->ask(), std::vector{1.0, 1.0, 1.0, 1.0});
  EXPECT_TRUE(algorithm->solution().equal(at::ones({dimensions}, at::kDouble)));
  EXPECT_EQ(unquoted(error_of([] { started("pop_size: 3", 1, dimensions, "OpenAiEs"); })),
            "test.yaml:1: pop_size: must be even, since candidates come in pairs");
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
  EXPECT_TRUE(error_of([] { started("d_sigma: 0"); }).starts_with("test.yaml:1: d_sigma: expected more than 0"));
}

}  // namespace
}  // namespace ladon::test
