#include "plugins/evolution/population.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randn.h>
#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/torch/random.h>

namespace ladon::evolution {

std::int64_t count_parameters(std::string_view algorithm, const at::Tensor& initial) {
  if (initial.numel() > 0) return initial.numel();
  throw ConfigError(Diagnostic{.message = fmt::format("{} has no parameters to evolve", algorithm),
                               .notes = {"to test a policy that learns nothing, set eval_only=true"}});
}

at::Tensor standard_normal(std::string_view algorithm, std::uint64_t seed, std::int64_t generation,
                           at::IntArrayRef shape) {
  const std::uint64_t own_seed = derive_seed(seed, algorithm, static_cast<std::uint64_t>(generation));
  return at::randn(shape, at::detail::createCPUGenerator(own_seed), at::kDouble);
}

std::vector<std::int64_t> ranking(std::string_view algorithm, std::int64_t pop_size, const at::Tensor& candidates,
                                  std::span<const double> fitness) {
  if (candidates.size(0) != pop_size || std::ssize(fitness) != pop_size) {
    throw Error(fmt::format("{} expected {} candidates with a fitness each, and got {} with {}", algorithm, pop_size,
                            candidates.size(0), fitness.size()));
  }
  if (std::ranges::any_of(fitness, [](double value) { return std::isnan(value); })) {
    throw Error(fmt::format("{} was given a fitness that is not a number", algorithm));
  }
  std::vector<std::int64_t> order(fitness.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::int64_t i) { return fitness[static_cast<std::size_t>(i)]; });
  return order;
}

void require_pop_size(const Tensors& state, std::int64_t pop_size) {
  if (const auto saved = require_tensor(state, "pop_size", {}).item<std::int64_t>(); saved != pop_size) {
    throw Error(fmt::format("it was evolved with pop_size {}, not {}", saved, pop_size));
  }
}

}  // namespace ladon::evolution
