#pragma once

#include <limits>
#include <optional>

#include <ladon/evolution/algorithm.h>

#include "plugins/evolution/cma_constants.h"

namespace ladon::evolution {

/// CMA-ES with negative weights. Its covariance is a full matrix or, if it is separable, only the diagonal.
class CmaEs final : public Algorithm {
 public:
  struct Options {
    std::int64_t pop_size = 32;
    double elite_ratio = 0.5;
    double init_sigma = 0.065;
    double c_m = 1;
    bool prefer_mean_to_best = true;
    std::optional<std::int64_t> decompose_every;
    std::optional<double> c_1, c_mu, c_sigma, d_sigma, c_c;
    bool separable = false;
  };

  explicit CmaEs(Options options) : options_(options) {}

  void start(const at::Tensor& initial, std::uint64_t seed) override;
  at::Tensor ask() override;
  void tell(const at::Tensor& candidates, std::span<const double> fitness) override;
  at::Tensor solution() const override { return options_.prefer_mean_to_best ? mean_ : best_member_; }
  Tensors state() const override;
  void restore(const Tensors& state) override;

 private:
  bool decomposition_is_due() const;
  void decompose_if_due();
  at::Tensor times_covariance_power(const at::Tensor& rows, double power) const;
  void update_covariance(const at::Tensor& steps, const at::Tensor& whitened, bool stalled);

  Options options_;
  CmaConstants constants_;
  std::int64_t decompose_every_ = 1;
  std::uint64_t seed_ = 0;

  std::int64_t generation_ = 0;
  at::Tensor mean_;
  double sigma_ = 0;
  at::Tensor p_sigma_;
  at::Tensor p_c_;
  at::Tensor best_member_;
  double best_fitness_ = -std::numeric_limits<double>::infinity();

  // Each is undefined while it is the identity, which spares an n x n matrix and its decomposition. A separable
  // search has only covariance_, as a diagonal of shape [n].
  at::Tensor covariance_;
  at::Tensor eigenvectors_;
  at::Tensor eigenvalues_;
  std::int64_t decomposed_at_ = 0;
};

}  // namespace ladon::evolution
