#pragma once

#include <cstdint>
#include <optional>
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
  /// The size of a set that never ends. Its examples are read in order, as those of a stream are.
  static constexpr std::int64_t unknown_size = std::int64_t{1} << 60;

  virtual ~Dataset() = default;

  virtual std::int64_t size() const = 0;
  /// One example. It must depend only on the index and on libtorch's generator, which is seeded for each example: anew
  /// in each epoch of training, and alike in each validation.
  virtual Tensors get(std::int64_t index) = 0;
  /// Makes one batch of the examples. Override it to pad them.
  virtual Tensors collate(const std::vector<Tensors>& examples) { return stack_examples(examples); }
};

/// Examples that can only be read one after the other, and whose number is not known in advance. `add_dataset` writes
/// this class for libtorch's stream and stateful data sets.
///
/// The trainer builds the object whenever it needs one, perhaps in a worker: for each evaluation, and to resume. Its
/// examples must depend only on its arguments, on the calls below, and on libtorch's generator, which is seeded for
/// each.
class StreamedDataset {
 public:
  virtual ~StreamedDataset() = default;

  /// The next example, or nothing at the end of an epoch.
  virtual std::optional<Tensors> next() = 0;
  /// Precedes each epoch, the first too. If it returns false, the next epoch gets a new object.
  virtual bool reset() { return false; }
  /// The first call. A set that will give only this rank's part of the examples returns true. Otherwise each rank reads
  /// all examples, and keeps its share.
  virtual bool shard(int /*rank*/, int /*ranks*/) { return false; }

  /// What `restore` needs to continue with the next example. It is asked for now and then, between two examples. If it
  /// is empty, a resumed run reads the earlier examples again to find its place.
  virtual Tensors state() const { return {}; }
  /// Follows a `reset`.
  virtual void restore(const Tensors& /*state*/) {}

  /// As in Dataset.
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
