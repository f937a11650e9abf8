#include "plugins/evolution/cma_es.h"

#include <algorithm>
#include <cmath>

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros_like.h>

#include "plugins/evolution/population.h"

namespace ladon::evolution {
namespace {

constexpr double tiny = 1e-20;

}  // namespace

void CmaEs::start(const at::Tensor& initial, std::uint64_t seed) {
  const std::int64_t n = count_parameters("CMA-ES", initial);
  *this = CmaEs(options_);
  CmaConstants& k = constants_ = cma_constants(n, options_.pop_size, options_.elite_ratio, options_.separable);
  k.c_1 = options_.c_1.value_or(k.c_1);
  k.c_mu = options_.c_mu.value_or(k.c_mu);
  k.c_sigma = options_.c_sigma.value_or(k.c_sigma);
  k.d_sigma = options_.d_sigma.value_or(k.d_sigma);
  k.c_c = options_.c_c.value_or(k.c_c);
  const double usual_interval = std::clamp(1 / (10 * static_cast<double>(n) * (k.c_1 + k.c_mu)), 1.0, 1e9);
  decompose_every_ = options_.decompose_every.value_or(static_cast<std::int64_t>(usual_interval));

  seed_ = seed;
  sigma_ = options_.init_sigma;
  mean_ = best_member_ = initial.to(at::kDouble);
  p_sigma_ = p_c_ = at::zeros_like(mean_);
}

bool CmaEs::decomposition_is_due() const {
  return !options_.separable && generation_ - decomposed_at_ >= decompose_every_;
}

void CmaEs::decompose_if_due() {
  if (!decomposition_is_due()) return;
  std::tie(eigenvalues_, eigenvectors_) = at::linalg_eigh(covariance_);
  eigenvalues_.clamp_min_(tiny);
  // A checkpoint restores them in this layout, and the rounding of a product depends on the layout.
  eigenvectors_ = eigenvectors_.contiguous();
  decomposed_at_ = generation_;
}

// Sampling through the symmetric root, not through the eigenvectors alone, gives the same distribution. But it does not
// depend on the basis that LAPACK picks among equal eigenvalues, which changes with the number of threads.
at::Tensor CmaEs::times_covariance_power(const at::Tensor& rows, double power) const {
  if (options_.separable && covariance_.defined()) return rows * covariance_.pow(power);
  if (!eigenvectors_.defined()) return rows;
  return (rows.mm(eigenvectors_) * eigenvalues_.pow(power)).mm(eigenvectors_.t());
}

at::Tensor CmaEs::ask() {
  decompose_if_due();
  const at::Tensor normal = standard_normal("CMA-ES", seed_, generation_, {options_.pop_size, mean_.numel()});
  return mean_ + sigma_ * times_covariance_power(normal, 0.5);
}

void CmaEs::tell(const at::Tensor& candidates, std::span<const double> fitness) {
  const std::vector<std::int64_t> order = ranking("CMA-ES", options_.pop_size, candidates, fitness);
  decompose_if_due();
  ++generation_;

  const CmaConstants& k = constants_;
  const at::Tensor sorted = candidates.index_select(0, at::tensor(order)).to(at::kDouble);
  const at::Tensor steps = (sorted - mean_) / sigma_;
  const at::Tensor whitened = times_covariance_power(steps, -0.5);
  const at::Tensor elite_weights = at::tensor(k.weights).narrow(0, 0, k.elites);
  const auto elite_mean = [&](const at::Tensor& rows) { return elite_weights.matmul(rows.narrow(0, 0, k.elites)); };
  const at::Tensor step = elite_mean(steps);

  mean_ = mean_ + options_.c_m * sigma_ * step;
  p_sigma_ = (1 - k.c_sigma) * p_sigma_ + std::sqrt(k.c_sigma * (2 - k.c_sigma) * k.mu_eff) * elite_mean(whitened);

  // While the step size is growing fast the covariance's path stalls, so that the covariance does not grow too.
  const auto path_length = p_sigma_.norm().item<double>();
  const double warm_up = std::sqrt(1 - std::pow(1 - k.c_sigma, 2 * static_cast<double>(generation_)));
  const bool stalled = path_length / warm_up >= (1.4 + 2 / static_cast<double>(mean_.numel() + 1)) * k.chi;
  p_c_ = (1 - k.c_c) * p_c_ + (stalled ? 0 : std::sqrt(k.c_c * (2 - k.c_c) * k.mu_eff)) * step;

  update_covariance(steps, whitened, stalled);
  sigma_ *= std::exp(k.c_sigma / k.d_sigma * (path_length / k.chi - 1));

  if (const double top = fitness[static_cast<std::size_t>(order.front())]; top > best_fitness_) {
    best_fitness_ = top;
    best_member_ = sorted[0].clone();
  }
}

void CmaEs::update_covariance(const at::Tensor& steps, const at::Tensor& whitened, bool stalled) {
  const CmaConstants& k = constants_;
  const std::int64_t n = mean_.numel();
  const at::Tensor weights = at::tensor(k.weights);
  // Bounding the bad steps' lengths keeps the matrix positive definite.
  const at::Tensor bounded = weights.where(weights > 0, weights * n / (whitened.square().sum(1) + tiny));
  const double lost_path = stalled ? k.c_1 * k.c_c * (2 - k.c_c) : 0;
  const double decay = 1 + lost_path - k.c_1 - k.c_mu * weights.sum().item<double>();

  // The rank-one and the rank-mu update in one pass over the matrix.
  const at::Tensor rows = at::cat({p_c_.unsqueeze(0), steps});
  const at::Tensor rates = at::cat({at::tensor(k.c_1), k.c_mu * bounded});
  if (options_.separable) {
    const at::Tensor learned = rates.matmul(rows.square());
    covariance_ = (covariance_.defined() ? learned + decay * covariance_ : learned + decay).clamp_min_(tiny);
    return;
  }
  if (!covariance_.defined()) covariance_ = at::eye(n, at::kDouble);
  covariance_.addmm_(rows.t() * rates, rows, decay);
}

Tensors CmaEs::state() const {
  Tensors state{{"pop_size", at::scalar_tensor(options_.pop_size, at::kLong)},
                {"generation", at::scalar_tensor(generation_, at::kLong)},
                {"decomposed_at", at::scalar_tensor(decomposed_at_, at::kLong)},
                {"mean", mean_},
                {"sigma", at::scalar_tensor(sigma_, at::kDouble)},
                {"p_sigma", p_sigma_},
                {"p_c", p_c_},
                {"best_member", best_member_},
                {"best_fitness", at::scalar_tensor(best_fitness_, at::kDouble)}};
  if (covariance_.defined()) state["covariance"] = covariance_;
  if (eigenvectors_.defined() && !decomposition_is_due()) {
    state["eigenvectors"] = eigenvectors_;
    state["eigenvalues"] = eigenvalues_;
  }
  return state;
}

void CmaEs::restore(const Tensors& state) {
  const std::int64_t n = mean_.numel();
  const auto scalar = [&](std::string_view name) { return require_tensor(state, name, {}).item(); };
  require_pop_size(state, options_.pop_size);
  generation_ = scalar("generation").toLong();
  decomposed_at_ = scalar("decomposed_at").toLong();
  sigma_ = scalar("sigma").toDouble();
  best_fitness_ = scalar("best_fitness").toDouble();
  mean_ = require_tensor(state, "mean", {n});
  p_sigma_ = require_tensor(state, "p_sigma", {n});
  p_c_ = require_tensor(state, "p_c", {n});
  best_member_ = require_tensor(state, "best_member", {n});
  if (generation_ > 0) {
    const std::vector<std::int64_t> shape(options_.separable ? 1 : 2, n);
    covariance_ = require_tensor(state, "covariance", shape).clone();
  }
  if (state.contains("eigenvectors")) {
    eigenvectors_ = require_tensor(state, "eigenvectors", {n, n});
    eigenvalues_ = require_tensor(state, "eigenvalues", {n});
  } else if (decomposed_at_ > 0) {
    decomposed_at_ = generation_ - decompose_every_;  // A decomposition stays due even if the interval has grown.
  }
}

}  // namespace ladon::evolution
