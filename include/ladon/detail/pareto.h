#pragma once

// Shared by the results of a sweep and the samplers of the plugin `search`.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace ladon::detail {

/// Whether `one` is nowhere higher than `other`, and somewhere lower. Both have a loss for each objective.
inline bool dominates(const std::vector<double>& one, const std::vector<double>& other) {
  return one != other && std::ranges::equal(one, other, std::less_equal());
}

/// Sorts points into fronts, and returns each front as indices into `losses`, by rising first loss. The first front is
/// the Pareto front: the points that no other dominates. Each later one is the Pareto front of what is left. No loss
/// may be NaN.
inline std::vector<std::vector<std::size_t>> pareto_fronts(std::span<const std::vector<double>> losses) {
  std::vector<std::size_t> order(losses.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t one, std::size_t other) { return losses[one] < losses[other]; });

  // In this order only an earlier point can dominate a later one, and the fronts that dominate a point come first.
  std::vector<std::vector<std::size_t>> fronts;
  for (const std::size_t point : order) {
    const auto beats = [&](std::size_t member) { return dominates(losses[member], losses[point]); };
    const auto front = std::ranges::partition_point(fronts, [&](const std::vector<std::size_t>& members) {
      // With two objectives, the last member has the lowest second loss.
      return losses[point].size() <= 2 ? beats(members.back()) : std::any_of(members.rbegin(), members.rend(), beats);
    });
    (front != fronts.end() ? *front : fronts.emplace_back()).push_back(point);
  }
  return fronts;
}

}  // namespace ladon::detail
