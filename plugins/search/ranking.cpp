#include "plugins/search/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <ladon/pareto.h>

namespace ladon::search {
namespace {

using Losses = std::vector<double>;

/// Orders a front by the crowding distance of Deb et al. (2002), widest first: the sum over the objectives of the gap
/// between a point's two neighbours, as a share of the front's extent.
std::vector<std::size_t> by_crowding(const std::vector<std::size_t>& front, const std::vector<Losses>& losses) {
  std::vector<double> distances(front.size());
  std::vector<std::size_t> order(front.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t objective = 0; objective < losses[0].size(); ++objective) {
    const auto loss = [&](std::size_t member) { return losses[front[member]][objective]; };
    std::ranges::stable_sort(order, {}, loss);
    const double extent = loss(order.back()) - loss(order.front());
    if (extent == 0 || !std::isfinite(extent)) continue;
    distances[order.front()] = distances[order.back()] = HUGE_VAL;
    for (std::size_t i = 1; i + 1 < order.size(); ++i)
      distances[order[i]] += (loss(order[i + 1]) - loss(order[i - 1])) / extent;
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t member) { return distances[member]; });
  for (std::size_t& member : order) member = front[member];
  return order;
}

}  // namespace

bool is_scored(const Trial& trial) { return trial.loss.value_or(HUGE_VAL) < HUGE_VAL; }

std::vector<const Trial*> rank_trials(std::span<const Trial> trials) {
  std::vector<const Trial*> ranked;
  for (const Trial& trial : trials) ranked.push_back(&trial);
  std::ranges::stable_sort(ranked, {}, [](const Trial* trial) { return trial->loss.value_or(HUGE_VAL); });
  if (ranked.empty() || ranked[0]->losses.size() < 2) return ranked;

  const std::vector<const Trial*> by_first_loss = ranked;
  std::vector<Losses> losses;
  for (const Trial* trial : by_first_loss) {
    if (is_scored(*trial)) losses.push_back(trial->losses);
  }
  auto place = ranked.begin();
  for (const std::vector<std::size_t>& front : pareto_fronts(losses)) {
    for (const std::size_t member : by_crowding(front, losses)) *place++ = by_first_loss[member];
  }
  return ranked;
}

}  // namespace ladon::search
