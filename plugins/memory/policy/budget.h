#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <ladon/fields.h>

namespace ladon::memory {

/// The slots that a head may keep at an update, as the layers' mean: a number, or what a ratio leaves of the tokens.
class Budget {
 public:
  /// No limit.
  Budget() = default;
  /// Throws ArgumentError if both are given, or if one is out of its range.
  Budget(std::optional<std::int64_t> cache_size, std::optional<double> compression_ratio);

  std::optional<std::int64_t> cache_size() const { return cache_size_; }
  std::optional<double> compression_ratio() const { return compression_ratio_; }
  bool is_limited() const { return cache_size_ || compression_ratio_; }

  /// The budget once `tokens` are read, before it is rounded. It is at most `tokens`.
  double exact(std::int64_t tokens) const;
  /// The same rounded down, as kvpress rounds, but at least 1.
  std::int64_t slots(std::int64_t tokens) const;

  /// From now on the budget is `factor` times what it was made with.
  void scale(double factor) { factor_ = factor; }

  friend void describe(Fields& field, Budget& budget);

 private:
  void check() const;

  std::optional<std::int64_t> cache_size_;
  std::optional<double> compression_ratio_;
  double factor_ = 1;
};

/// Divides `total` slots among the layers in proportion to their `weights`, which are above 0. Each gets from 1 to
/// `most`, and the shares add up to `total` exactly if those bounds allow it.
std::vector<std::int64_t> divide_slots(std::int64_t total, std::span<const double> weights, std::int64_t most);

}  // namespace ladon::memory
