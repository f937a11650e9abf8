#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>

#include <ladon/config.h>
#include <ladon/object.h>
#include <ladon/train/data.h>
#include <ladon/train/dataset.h>
#include <ladon/train/step.h>

#include "plugins/train/module/stream_reader.h"

namespace ladon::train {

/// How many examples lie along the first dimension of each tensor. Throws Error if the tensors disagree.
std::int64_t count_examples(const Tensors& examples);

/// The target `ladon.train.Datasets`: a user's data set for each split.
struct Datasets final : Data {
  /// It tells only the sizes and a fingerprint, since the examples may have any names and shapes. A stream to
  /// validate or test on has Dataset::unknown_size.
  DataInfo load(DataCache& cache) override;
  Batch batch(Split split, std::span<const std::int64_t> examples) const override;

  /// Null if the split is absent, renewed or a StreamedDataset.
  std::shared_ptr<Dataset> of(Split split) const;
  /// Null unless the split can only be read in order.
  MakeStream stream(Split split) const;
  /// Whether the split is a numbered set without a size.
  bool is_endless(Split split) const { return of(split) != nullptr && of(split)->size() == Dataset::unknown_size; }

  using Evaluated = std::variant<std::shared_ptr<Dataset>, Factory<StreamedDataset>>;

  std::variant<std::shared_ptr<Dataset>, std::shared_ptr<RenewedDataset>, Factory<StreamedDataset>> train;
  Evaluated validation;
  Evaluated test;
  int num_workers = 0;
};

/// Reads batches for a module from any Data, with seeded random numbers.
class BatchReader {
 public:
  /// `node` is the config of `data`.
  BatchReader(const Data& data, Config node, std::uint64_t seed)
      : data_(data), sets_(dynamic_cast<const Datasets*>(&data)), node_(std::move(node)), seed_(seed) {}

  /// Null for other kinds of Data.
  const Datasets* sets() const { return sets_; }
  MakeStream stream(Split split) const { return sets_ != nullptr ? sets_->stream(split) : nullptr; }
  int workers() const { return sets_ != nullptr ? sets_->num_workers : 0; }
  std::uint64_t seed() const { return seed_; }
  /// What to blame for a failure in reading the split.
  Config node_of(Split split) const;

  /// `place` counts the examples that training met before these. In an evaluation it counts from the split's start.
  /// The random numbers of a Dataset's example depend on nothing but its own place, or in an evaluation its index.
  NamedBatch read(Split split, std::span<const std::int64_t> examples, std::int64_t place) const;

 private:
  const Data& data_;
  const Datasets* sets_;
  Config node_;
  std::uint64_t seed_;
};

}  // namespace ladon::train
