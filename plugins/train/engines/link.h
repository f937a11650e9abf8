#pragma once

#include <ladon/torch/group.h>
#include <ladon/torch/safetensors.h>

namespace ladon::train {

/// The way to one other rank. Each call returns when its transfer is done, so the two ranks must make theirs in the
/// same order. That is also what NCCL demands.
class Link {
 public:
  Link(TorchGroup& group, int peer) : group_(group), peer_(peer) {}

  /// With its shape and type.
  void send(const at::Tensor& tensor) const;
  at::Tensor receive(c10::Device device) const;

  /// For a receiver that knows the shape and type.
  void send_values(const at::Tensor& tensor) const;
  at::Tensor receive_like(const at::Tensor& like) const;

  void send_all(const Tensors& tensors) const;
  Tensors receive_all() const;

 private:
  TorchGroup& group_;
  int peer_;
};

}  // namespace ladon::train
