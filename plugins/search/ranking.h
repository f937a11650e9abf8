#pragma once

#include <span>
#include <vector>

#include <ladon/sweeper.h>

namespace ladon::search {

/// Whether a trial has ended with a number.
bool is_scored(const Trial& trial);

/// All trials, best first, with those that are not scored at the end. With several objectives the order is by Pareto
/// front. Within a front it starts with the ends and goes on so that any number of first trials spreads over the front.
std::vector<const Trial*> rank_trials(std::span<const Trial> trials);

}  // namespace ladon::search
