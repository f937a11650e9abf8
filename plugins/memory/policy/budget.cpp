#include "plugins/memory/policy/budget.h"

#include <algorithm>
#include <cmath>

#include <ladon/error.h>

namespace ladon::memory {

Budget::Budget(std::optional<std::int64_t> cache_size, std::optional<double> compression_ratio)
    : cache_size_(cache_size), compression_ratio_(compression_ratio) {
  if (cache_size && *cache_size < 1) throw ArgumentError("cache_size", "must be at least 1");
  if (compression_ratio && (std::isnan(*compression_ratio) || *compression_ratio < 0 || *compression_ratio >= 1)) {
    throw ArgumentError("compression_ratio", "must be at least 0 and below 1");
  }
  check();
}

void Budget::check() const {
  if (!cache_size_ || !compression_ratio_) return;
  throw ArgumentError("compression_ratio", "the budget is either this or cache_size, and both are set",
                      {"add cache_size=null or compression_ratio=null"});
}

double Budget::exact(std::int64_t tokens) const {
  const auto all = static_cast<double>(tokens);
  if (cache_size_) return std::min(all, static_cast<double>(*cache_size_) * factor_);
  return compression_ratio_ ? std::min(all, all * (1 - *compression_ratio_) * factor_) : all;
}

std::int64_t Budget::slots(std::int64_t tokens) const {
  return std::max<std::int64_t>(static_cast<std::int64_t>(exact(tokens)), 1);
}

void describe(Fields& field, Budget& budget) {
  field("cache_size", budget.cache_size_)
      .help("The most slots that a head keeps, as the layers' mean; null: no such limit")
      .min(1);
  field("compression_ratio", budget.compression_ratio_)
      .help("In place of cache_size, the share of the tokens so far that is evicted")
      .min(0)
      .below(1);
  field.check([&budget] { budget.check(); });
}

std::vector<std::int64_t> divide_slots(std::int64_t total, std::span<const double> weights, std::int64_t most) {
  // The shares are the weights times one factor, within their bounds. Their sum grows with the factor.
  const auto share = [most](double weight, double factor) {
    return std::clamp(weight * factor, 1.0, static_cast<double>(most));
  };
  double low = 0;
  double high = static_cast<double>(most) / std::ranges::min(weights);
  for (int step = 0; step < 100; ++step) {
    const double middle = (low + high) / 2;
    double sum = 0;
    for (const double weight : weights) sum += share(weight, middle);
    (sum < static_cast<double>(total) ? low : high) = middle;
  }

  // Rounding the running sum keeps the total, and moves no share by a whole slot.
  std::vector<std::int64_t> shares;
  double sum = 0;
  for (const double weight : weights) {
    const std::int64_t before = std::llround(sum);
    sum += share(weight, high);
    shares.push_back(std::clamp<std::int64_t>(std::llround(sum) - before, 1, most));
  }
  return shares;
}

}  // namespace ladon::memory
