#include <algorithm>
#include <cmath>

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>

#include <ladon/evolution/algorithm.h>

#include "plugins/evolution/population.h"
#include "plugins/evolution/targets.h"

namespace ladon::evolution {
namespace {

constexpr std::string_view openai_es = "OpenAI-ES";

// From 0.5 for the best to -0.5 for the worst. Tied candidates get their mean rank, so a tie favours neither.
std::vector<double> centred_ranks(const std::vector<std::int64_t>& order, std::span<const double> fitness) {
  const auto member = [&](std::size_t place) { return static_cast<std::size_t>(order[place]); };
  std::vector<double> ranks(order.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && fitness[member(end)] == fitness[member(first)]) ++end;
    const double middle = static_cast<double>(first + end - 1) / 2;
    for (std::size_t place = first; place < end; ++place) {
      ranks[member(place)] = 0.5 - middle / static_cast<double>(order.size() - 1);
    }
  }
  return ranks;
}

// Estimates the gradient from mirrored pairs of candidates, and follows it with Adam.
class OpenAiEs final : public Algorithm {
 public:
  struct Options {
    std::int64_t pop_size = 32;
    double init_sigma = 0.065;
    double lr = 0.02;
    double decay = 1;
    double weight_decay = 0;
  };

  explicit OpenAiEs(Options options) : options_(options) {}

  void start(const at::Tensor& initial, std::uint64_t seed) override {
    seed_ = seed;
    generation_ = 0;
    mean_ = initial.to(at::kDouble);
    first_moment_ = second_moment_ = mean_.new_zeros({count_parameters(openai_es, initial)});
  }

  at::Tensor ask() override {
    const at::Tensor noise = standard_normal(openai_es, seed_, generation_, {options_.pop_size / 2, mean_.numel()});
    return mean_ + options_.init_sigma * shrinkage() * at::cat({noise, -noise});
  }

  void tell(const at::Tensor& candidates, std::span<const double> fitness) override {
    constexpr double beta_1 = 0.9;
    constexpr double beta_2 = 0.999;
    const at::Tensor ranks =
        at::tensor(centred_ranks(ranking(openai_es, options_.pop_size, candidates, fitness), fitness));
    const at::Tensor noise = (candidates.to(at::kDouble) - mean_) / std::max(options_.init_sigma * shrinkage(), 1e-300);
    const at::Tensor gradient = ranks.matmul(noise) / options_.pop_size;
    const double rate = options_.lr * shrinkage();

    const auto steps = static_cast<double>(++generation_);
    first_moment_ = first_moment_.lerp(gradient, 1 - beta_1);
    second_moment_ = second_moment_.lerp(gradient.square(), 1 - beta_2);
    const at::Tensor scale = (second_moment_ / (1 - std::pow(beta_2, steps))).sqrt() + 1e-8;
    mean_ = mean_ + rate * (first_moment_ / (1 - std::pow(beta_1, steps)) / scale - options_.weight_decay * mean_);
  }

  at::Tensor solution() const override { return mean_; }

  Tensors state() const override {
    return {{"pop_size", at::scalar_tensor(options_.pop_size, at::kLong)},
            {"generation", at::scalar_tensor(generation_, at::kLong)},
            {"mean", mean_},
            {"first_moment", first_moment_},
            {"second_moment", second_moment_}};
  }

  void restore(const Tensors& state) override {
    const std::int64_t n = mean_.numel();
    require_pop_size(state, options_.pop_size);
    generation_ = require_tensor(state, "generation", {}).item<std::int64_t>();
    mean_ = require_tensor(state, "mean", {n});
    first_moment_ = require_tensor(state, "first_moment", {n});
    second_moment_ = require_tensor(state, "second_moment", {n});
  }

 private:
  double shrinkage() const { return std::pow(options_.decay, static_cast<double>(generation_)); }

  Options options_;
  std::uint64_t seed_ = 0;
  std::int64_t generation_ = 0;
  at::Tensor mean_;
  at::Tensor first_moment_;
  at::Tensor second_moment_;
};

void describe(Fields& field, OpenAiEs::Options& options) {
  field("pop_size", options.pop_size).help("Candidates per generation, in mirrored pairs").min(2);
  field("init_sigma", options.init_sigma).help("The noise's first standard deviation").above(0);
  field("lr", options.lr).help("Adam's first step size").above(0);
  field("decay", options.decay).help("Each generation multiplies those two by this").above(0).max(1);
  field("weight_decay", options.weight_decay).help("Pulls the parameters towards 0, as in AdamW").min(0);
  field.check([&options] {
    if (options.pop_size % 2 != 0) throw ArgumentError("pop_size", "must be even, since candidates come in pairs");
  });
}

}  // namespace

void add_openai_es(Registry& registry) {
  registry.add<Algorithm, OpenAiEs>("ladon.evolution.OpenAiEs")
      .help("An evolution strategy that estimates the gradient, and follows it with Adam");
}

}  // namespace ladon::evolution
