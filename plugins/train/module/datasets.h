#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>

#include <ladon/config.h>
#include <ladon/train/data.h>
#include <ladon/train/dataset.h>
#include <ladon/train/step.h>

namespace ladon::train {

/// The target `ladon.train.Datasets`: a user's data set for each split.
struct Datasets final : Data {
  /// It tells only the sizes and a fingerprint, since the examples may have any names and shapes.
  DataInfo load(DataCache& cache) override;
  Batch batch(Split split, std::span<const std::int64_t> examples) const override;

  /// Null if the split is absent or renewed.
  Dataset* of(Split split) const;

  std::variant<std::shared_ptr<Dataset>, std::shared_ptr<RenewedDataset>> train;
  std::shared_ptr<Dataset> validation;
  std::shared_ptr<Dataset> test;
};

/// Reads batches for a module from any Data, with seeded random numbers.
class BatchReader {
 public:
  /// `node` is the config of `data`.
  BatchReader(const Data& data, Config node, std::uint64_t seed) : data_(data), node_(std::move(node)), seed_(seed) {}

  /// `place` counts the examples that training met before these. In an evaluation it counts from the split's start.
  /// The random numbers of a Dataset's example depend on nothing but its own place, or in an evaluation its index.
  NamedBatch read(Split split, std::span<const std::int64_t> examples, std::int64_t place) const;

 private:
  const Data& data_;
  Config node_;
  std::uint64_t seed_;
};

}  // namespace ladon::train
