#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

#include <ladon/torch/safetensors.h>

namespace ladon::train {

enum class Split : std::uint8_t { train, validation, test };

/// What the examples ask of a model. It fixes the shapes of a Batch of n examples.
enum class Task : std::uint8_t {
  regression,      ///< float [n, inputs] to float [n, outputs]
  classification,  ///< float [n, inputs] to a class, int64 [n]
  next_token,      ///< int64 [n, at most `inputs`] to int64 of the same shape
};

/// A target that counts for nothing, such as padding.
inline constexpr std::int64_t no_target = -100;

struct Batch {
  at::Tensor inputs;
  at::Tensor targets;
};

struct DataInfo {
  Task task = Task::regression;
  std::int64_t inputs = 0;              ///< Features, or the most tokens in an example.
  std::int64_t outputs = 0;             ///< Values to predict, classes, or the size of the vocabulary.
  std::map<Split, std::int64_t> sizes;  ///< Examples. A split may be absent.
  std::optional<std::int64_t> bos;      ///< For next_token: the token that begins a text, if any.
  std::optional<std::int64_t> eos;
  /// Differs whenever the examples do, so that a resumed run can tell.
  std::string fingerprint;
  /// Files by name that a user of the trained model needs, such as the tokenizer. They go into each checkpoint.
  std::map<std::string, std::string> files;

  std::int64_t size(Split split) const { return sizes.contains(split) ? sizes.at(split) : 0; }
};

/// Keeps preprocessed data between runs.
class DataCache {
 public:
  virtual ~DataCache() = default;

  /// What `make` gives, or gave earlier. `fingerprint` must cover all that `make` reads, and is part of a file's name.
  virtual Tensors get(const std::string& fingerprint, const std::function<Tensors()>& make) = 0;
};

/// Numbered examples. The trainer shuffles them, and asks each rank only for its share of a batch.
class Data {
 public:
  virtual ~Data() = default;

  /// Called once in each rank, before `batch`.
  virtual DataInfo load(DataCache& cache) = 0;
  /// These examples, at least one, on the CPU. Any random augmentation must draw from libtorch's generator, which the
  /// trainer seeds for each batch, so that a resumed run repeats it.
  virtual Batch batch(Split split, std::span<const std::int64_t> examples) const = 0;
};

}  // namespace ladon::train
