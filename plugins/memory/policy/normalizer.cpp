#include <ATen/TensorOperators.h>
#include <ATen/ops/scalar_tensor.h>

#include <ladon/memory/normalizer.h>

namespace ladon::memory {
namespace {

constexpr double least_deviation = 1e-7;

Tensors to_tensors(const Moments& moments) {
  if (moments.count == 0) return {};
  return {{"normalizer.mean", moments.mean},
          {"normalizer.variance", moments.variance},
          {"normalizer.count", at::scalar_tensor(moments.count, at::kLong)}};
}

Moments from_tensors(const Tensors& tensors, std::int64_t features) {
  if (!tensors.contains("normalizer.count")) return {};
  return {require_tensor(tensors, "normalizer.mean", {features}).to(at::kDouble),
          require_tensor(tensors, "normalizer.variance", {features}).to(at::kDouble),
          require_tensor(tensors, "normalizer.count", {}).item<std::int64_t>()};
}

}  // namespace

Moments Moments::of(const at::Tensor& rows) {
  const at::Tensor flat = rows.flatten(0, -2).to(at::kCPU, at::kDouble);
  const at::Tensor mean = flat.mean(0);
  return {mean, (flat - mean).square().mean(0), flat.size(0)};
}

void Moments::merge(const Moments& other) {
  if (other.count == 0) return;
  if (count == 0) {
    *this = other;
    return;
  }
  const double share = static_cast<double>(count) / static_cast<double>(count + other.count);
  variance = share * variance + (1 - share) * other.variance + share * (1 - share) * (other.mean - mean).square();
  mean = share * mean + (1 - share) * other.mean;
  count += other.count;
}

void Normalizer::collect_in(std::optional<Phase> phase) {
  collecting_ = (phase == Phase::training && options_.collect_in_training) ||
                (phase == Phase::evaluation && options_.collect_in_evaluation);
}

at::Tensor Normalizer::normalize(const at::Tensor& rows) {
  if (collecting_) pending_.merge(Moments::of(rows));
  const Moments& known = committed_.count > 0 ? committed_ : pending_;
  if (known.count == 0) return rows;
  const at::Tensor deviation = known.variance.sqrt().clamp_min(least_deviation);
  return (rows - known.mean.to(rows.options())) / deviation.to(rows.options());
}

void Normalizer::commit(Group& group) {
  for (std::string& bytes : group.all_gather(pack_tensors(to_tensors(pending_)))) {
    committed_.merge(from_tensors(unpack_tensors(std::move(bytes)), features_));
  }
  pending_ = {};
}

Tensors Normalizer::state() const { return to_tensors(committed_); }

void Normalizer::restore(const Tensors& state) {
  committed_ = from_tensors(state, features_);
  pending_ = {};
}

}  // namespace ladon::memory
