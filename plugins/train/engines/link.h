#pragma once

#include <ladon/torch/group.h>
#include <ladon/torch/safetensors.h>

namespace ladon::train {

/// Sends tensors to one other rank, and receives them from it. Each call returns when its transfer is done, so the two
/// ranks must make theirs in the same order. NCCL demands that too.
class Link {
 public:
  Link(TorchGroup& group, int peer) : group_(group), peer_(peer) {}

  /// These transfer the shape and the type before the values.
  void send(const at::Tensor& tensor) const;
  at::Tensor receive(c10::Device device) const;

  /// These transfer only the values, for a receiver that knows the shape and the type.
  void send_values(const at::Tensor& tensor) const;
  at::Tensor receive_like(const at::Tensor& like) const;

  void send_all(const Tensors& tensors) const;
  Tensors receive_all() const;

 private:
  TorchGroup& group_;
  int peer_;
};

}  // namespace ladon::train
