#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <ladon/sweeper.h>

namespace ladon::search {

/// Whether a trial has ended with a number.
bool is_scored(const Trial& trial);

/// All trials, best first, with those that are not scored at the end. With several objectives the order is by Pareto
/// front, and the `wanted` first trials are spread over their fronts.
std::vector<const Trial*> rank_trials(std::span<const Trial> trials, std::size_t wanted);

}  // namespace ladon::search
