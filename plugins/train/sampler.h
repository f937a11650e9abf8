#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ladon::train {

/// The numbers below `count` in an order that depends on the seed, and not on the standard library.
std::vector<std::int64_t> permutation(std::int64_t count, std::uint64_t seed);

/// The order in which training meets the examples: one epoch after the other, each shuffled anew. A batch may span two
/// epochs, so every batch is full and no example is dropped. The caller keeps the place in this order.
class Sampler {
 public:
  /// Without a seed, each epoch is in the data's own order.
  Sampler(std::int64_t examples, std::optional<std::uint64_t> seed) : examples_(examples), seed_(seed) {}

  std::vector<std::int64_t> take(std::int64_t first_place, std::int64_t count);

 private:
  std::int64_t examples_;
  std::optional<std::uint64_t> seed_;
  std::int64_t epoch_ = -1;  // The epoch that order_ is for.
  std::vector<std::int64_t> order_;
};

}  // namespace ladon::train
