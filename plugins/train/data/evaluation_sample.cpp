#include "plugins/train/data/evaluation_sample.h"

#include <algorithm>

#include <ladon/train/dataset.h>

#include "plugins/train/sampler.h"

namespace ladon::train {

EvaluationSample::EvaluationSample(const Data& data, DataInfo info, std::int64_t size)
    : data_(data), info_(std::move(info)) {
  for (const Split split : {Split::validation, Split::test}) {
    if (info_.size(split) <= size || info_.size(split) == Dataset::unknown_size) continue;
    std::vector<std::int64_t>& order = orders_[split] = permutation(info_.size(split), /*seed=*/1);
    std::sort(order.begin(), order.begin() + size);
  }
}

Batch EvaluationSample::batch(Split split, std::span<const std::int64_t> examples) const {
  return data_.batch(split, originals(split, examples));
}

std::vector<std::int64_t> EvaluationSample::originals(Split split, std::span<const std::int64_t> examples) const {
  const auto order = orders_.find(split);
  if (order == orders_.end()) return {examples.begin(), examples.end()};
  std::vector<std::int64_t> chosen;
  for (const std::int64_t example : examples) chosen.push_back(order->second.at(static_cast<std::size_t>(example)));
  return chosen;
}

}  // namespace ladon::train
