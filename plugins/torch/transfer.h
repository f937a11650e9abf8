#pragma once

// A GPU works through a queue. The host waits for all of that queue whenever it reads a value or copies one as usual,
// and the GPU then idles until the host has filled the queue again.

#include <span>
#include <vector>

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

namespace ladon {

/// `tensor.to(device)`, without a wait where that is safe. The driver copies ordinary memory before it returns, but
/// would read pinned memory later, when the caller may have changed it.
inline at::Tensor upload(const at::Tensor& tensor, c10::Device device) {
  const bool is_staged = tensor.is_cpu() && !device.is_cpu() && !tensor.is_pinned();
  return tensor.to(device, tensor.scalar_type(), /*non_blocking=*/is_staged);
}

/// The values of all the tensors, one after the other. Those that are not on the CPU must share a device, for which the
/// host waits once.
inline std::vector<double> read_together(std::span<const at::Tensor> tensors) {
  const auto flat = [](const at::Tensor& tensor) { return tensor.detach().to(at::kDouble).contiguous().view(-1); };
  std::vector<at::Tensor> remote;
  for (const at::Tensor& tensor : tensors) {
    if (!tensor.is_cpu()) remote.push_back(flat(tensor));
  }
  const at::Tensor fetched = remote.empty() ? at::Tensor() : at::cat(remote).cpu();
  std::int64_t taken = 0;
  std::vector<double> values;
  for (const at::Tensor& tensor : tensors) {
    const at::Tensor own = tensor.is_cpu() ? flat(tensor) : fetched.narrow(0, taken, tensor.numel());
    if (!tensor.is_cpu()) taken += tensor.numel();
    values.insert(values.end(), own.const_data_ptr<double>(), own.const_data_ptr<double>() + own.numel());
  }
  return values;
}

}  // namespace ladon
