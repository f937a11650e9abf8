// CTest runs these once more for each older set of instructions.

#include "plugins/lm/kernels/training_ops.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/silu.h>
#include <gtest/gtest.h>

#include "plugins/lm/models/rope.h"

namespace ladon::test {
namespace {

using TensorList = std::vector<at::Tensor>;
using Operation = std::function<at::Tensor(const TensorList&)>;

// The result, and each input's gradient for a random one of the result.
TensorList differentiate(const Operation& operation, const TensorList& inputs, at::ScalarType dtype, int threads) {
  const int before = at::get_num_threads();
  at::set_num_threads(threads);
  TensorList leaves;
  for (const at::Tensor& input : inputs) leaves.push_back(input.detach().to(dtype).requires_grad_());
  TensorList results{operation(leaves)};
  at::manual_seed(1);
  results[0].backward(at::randn(results[0].sizes()).to(dtype));
  for (const at::Tensor& leaf : leaves) results.push_back(leaf.grad());
  at::set_num_threads(before);
  return results;
}

void expect_same_derivatives(const Operation& fused, const Operation& composed, const TensorList& inputs) {
  const TensorList expected = differentiate(composed, inputs, at::kDouble, 1);
  const TensorList found = differentiate(fused, inputs, at::kFloat, 1);
  const TensorList threaded = differentiate(fused, inputs, at::kFloat, 3);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(found[i].to(at::kDouble).allclose(expected[i], 1e-4, 1e-4)) << i;
    EXPECT_TRUE(found[i].equal(threaded[i])) << i;
  }
}

TEST(Kernels, TheFusedRmsNormHasTheDerivativesOfLibtorchs) {
  at::manual_seed(0);
  for (const std::int64_t size : {1, 37, 256}) {
    expect_same_derivatives([](const TensorList& in) { return lm::fused_rms_norm(in[0], in[1], 0.01); },
                            [&](const TensorList& in) { return at::rms_norm(in[0], {size}, in[1], 0.01); },
                            {at::randn({131, 3, size}).transpose(0, 1), at::randn({size})});
  }
}

TEST(Kernels, TheFusedSwigluHasTheDerivativesOfLibtorchs) {
  at::manual_seed(0);
  const auto composed = [](const TensorList& in) { return at::silu(in[0].chunk(2, -1)[0]).mul(in[0].chunk(2, -1)[1]); };
  for (const double deviation : {0, 1, 100}) {
    const at::Tensor halves = at::cat({at::randn({3, 131, 203}).mul(deviation), at::randn({3, 131, 203})}, -1);
    expect_same_derivatives([](const TensorList& in) { return lm::fused_swiglu(in[0]); }, composed, {halves});
  }
}

TEST(Kernels, TheFusedRotationHasTheDerivativesOfRope) {
  at::manual_seed(0);
  const lm::Rope rope(Config(), std::nullopt, 38);
  const TensorList rotation = rope.rotation(at::arange(131), at::kFloat);
  const auto composed = [&](const TensorList& in) {
    return at::cat({lm::Rope::rotate(in[0].slice(1, 0, 3), rotation), in[0].slice(1, 3)}, 1);
  };
  for (const at::Tensor& heads : {at::randn({3, 131, 5, 38}).transpose(1, 2), at::randn({3, 5, 38, 131}).mT()}) {
    expect_same_derivatives([&](const TensorList& in) { return lm::fused_rotation(in[0], rotation, 3); }, composed,
                            {heads});
  }
}

}  // namespace
}  // namespace ladon::test
