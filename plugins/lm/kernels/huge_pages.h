#pragma once

#include <ATen/core/Tensor.h>

namespace ladon::lm {

/// Packs tensors closely into memory for which it asks Linux for huge pages. Decoding reads every weight once for each
/// token, and with small pages it also waits for their addresses to be translated.
class HugePages {
 public:
  /// A dense copy of a CPU's tensor. It may outlive this.
  at::Tensor copy(const at::Tensor& tensor);

 private:
  at::Tensor unused_;  // Bytes.
};

}  // namespace ladon::lm
