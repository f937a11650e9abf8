#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include <ladon/train/data.h>

namespace ladon::train {

/// Renumbers the examples to validate and test on, so that the first `size` of each split are a random sample of it.
/// Files are often sorted, so their own first rows would not do. No seed changes the sample. A stream keeps its order.
class EvaluationSample final : public Data {
 public:
  EvaluationSample(const Data& data, DataInfo info, std::int64_t size);

  DataInfo load(DataCache&) override { return info_; }
  Batch batch(Split split, std::span<const std::int64_t> examples) const override;
  /// The numbers that these examples have in the data itself.
  std::vector<std::int64_t> originals(Split split, std::span<const std::int64_t> examples) const;

 private:
  const Data& data_;
  DataInfo info_;
  std::map<Split, std::vector<std::int64_t>> orders_;  // Only of splits that are larger than the sample.
};

}  // namespace ladon::train
