#pragma once

#include <cstdint>
#include <vector>

#include <ladon/torch/safetensors.h>

namespace ladon::train {

class Trainer;

/// Stacks each of the examples' tensors along a new first dimension. Throws Error if their names or shapes differ.
Tensors stack_examples(const std::vector<Tensors>& examples);

/// Numbered examples for one split of `ladon.train.Datasets`. `add_dataset` (torch_parts.h) writes this class for a
/// libtorch data set.
class Dataset {
 public:
  virtual ~Dataset() = default;

  virtual std::int64_t size() const = 0;
  /// One example. It must depend only on the index and on libtorch's generator, which is seeded for each example: anew
  /// in each epoch of training, and alike in each validation.
  virtual Tensors get(std::int64_t index) = 0;
  /// Makes one batch of the examples. Override it to pad them.
  virtual Tensors collate(const std::vector<Tensors>& examples) { return stack_examples(examples); }
};

/// Training data that is made anew for each epoch, usually by the model itself. The trainer keeps the epoch's examples
/// in each checkpoint, so that a resumed run need not make them again.
class RenewedDataset {
 public:
  virtual ~RenewedDataset() = default;

  /// This rank's part of the epoch's examples, which lie along the first dimension of each tensor. The ranks have
  /// different random numbers. The module is in evaluation mode, and no gradient is recorded.
  virtual Tensors renew(Trainer& trainer) = 0;
};

}  // namespace ladon::train
