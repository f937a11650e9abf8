#include "plugins/memory/policy/normalizer.h"

#include <utility>

#include <ATen/TensorOperators.h>
#include <ATen/ops/scalar_tensor.h>

namespace ladon::memory {
namespace {

constexpr double least_deviation = 1e-7;

Tensors to_tensors(const Moments& moments, const std::string& name) {
  if (moments.count == 0) return {};
  return {{name + ".mean", moments.mean},
          {name + ".variance", moments.variance},
          {name + ".count", at::scalar_tensor(moments.count, at::kLong)}};
}

Moments from_tensors(const Tensors& tensors, const std::string& name, std::int64_t features) {
  if (!tensors.contains(name + ".count")) return {};
  return {require_tensor(tensors, name + ".mean", {features}).to(at::kDouble),
          require_tensor(tensors, name + ".variance", {features}).to(at::kDouble),
          require_tensor(tensors, name + ".count", {}).item<std::int64_t>()};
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

void Normalizer::end_trial() {
  if (pending_.count > 0) trials_.push_back(std::exchange(pending_, {}));
}

void Normalizer::commit(Group& group) {
  end_trial();
  Tensors own;
  for (std::size_t trial = 0; trial < trials_.size(); ++trial)
    own.merge(to_tensors(trials_[trial], std::to_string(trial)));
  trials_.clear();
  for (std::string& bytes : group.all_gather(pack_tensors(own))) {
    const Tensors theirs = unpack_tensors(std::move(bytes));
    for (int trial = 0; theirs.contains(std::to_string(trial) + ".count"); ++trial) {
      committed_.merge(from_tensors(theirs, std::to_string(trial), features_));
    }
  }
}

Tensors Normalizer::state() const { return to_tensors(committed_, "normalizer"); }

void Normalizer::restore(const Tensors& state) {
  committed_ = from_tensors(state, "normalizer", features_);
  pending_ = {};
  trials_.clear();
}

}  // namespace ladon::memory
