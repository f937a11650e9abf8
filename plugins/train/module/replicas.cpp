#include "plugins/train/module/replicas.h"

#include <algorithm>

#include <ATen/ops/full.h>

namespace ladon::train {
namespace {

std::vector<const c10::TensorImpl*> identities_of(const std::vector<at::Tensor>& tensors) {
  std::vector<const c10::TensorImpl*> identities;
  for (const at::Tensor& tensor : tensors) identities.push_back(tensor.unsafeGetTensorImpl());
  std::ranges::sort(identities);
  return identities;
}

at::Tensor count_on(c10::Device device, double count) {
  return at::full({1}, count, at::TensorOptions(device).dtype(at::kFloat));
}

}  // namespace

Replicas::Averager::Averager(TorchGroup& group, const std::vector<at::Tensor>& parameters, std::int64_t bucket_bytes)
    : identities(identities_of(parameters)) {
  if (group.device().is_cpu() && fit_one_message(group, parameters, bucket_bytes)) return;
  in_buckets.emplace(group, parameters, count_on(group.device(), 0), bucket_bytes, GradientAverager::Unused::allowed);
}

Replicas::Replicas(TorchGroup& group, torch::nn::Module& module, double bucket_mb)
    : group_(group), module_(module), bucket_bytes_(static_cast<std::int64_t>(bucket_mb * (1 << 20))) {
  for (const ModuleParameter& parameter : parameters_of(module)) broadcast_together(group, 0, {parameter.tensor});
  share_buffers();
}

void Replicas::watch(const std::vector<at::Tensor>& parameters) {
  if (group_.size() > 1) averager_for(parameters);
}

void Replicas::accumulate(const at::Tensor& loss, const std::vector<at::Tensor>& parameters) {
  if (!loss.requires_grad() || parameters.empty()) return;
  loss.backward({}, /*retain_graph=*/false, /*create_graph=*/false, parameters);
}

at::Tensor Replicas::average(const at::Tensor& loss, const std::vector<at::Tensor>& parameters, double count) {
  if (group_.size() == 1) {
    accumulate(loss, parameters);
    return at::full({1}, count, at::kDouble);
  }
  const at::Tensor own_count = count_on(group_.device(), count);
  if (std::optional<GradientAverager>& in_buckets = averager_for(parameters).in_buckets) {
    at::Tensor mean_count = in_buckets->backward(loss, own_count);
    share_buffers();
    return mean_count;
  }
  accumulate(loss, parameters);
  return average_in_one_message(group_, parameters, own_count, buffers_of(module_));
}

double Replicas::mean(double number) {
  if (group_.size() == 1) return number;
  const at::Tensor shared = count_on(c10::kCPU, number);
  group_.all_reduce(shared, TorchGroup::Reduction::mean);
  return shared.item<double>();
}

void Replicas::share_buffers() {
  if (group_.size() > 1) broadcast_together(group_, 0, buffers_of(module_));
}

Replicas::Averager& Replicas::averager_for(const std::vector<at::Tensor>& parameters) {
  const std::vector<const c10::TensorImpl*> wanted = identities_of(parameters);
  const auto known = std::ranges::find(averagers_, wanted, &Averager::identities);
  if (known != averagers_.end()) return *known;
  const auto is_wanted = [&](const c10::TensorImpl* identity) { return std::ranges::binary_search(wanted, identity); };
  averagers_.remove_if([&](const Averager& other) { return std::ranges::any_of(other.identities, is_wanted); });
  return averagers_.emplace_back(group_, parameters, bucket_bytes_);
}

}  // namespace ladon::train
