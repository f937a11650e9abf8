#include "plugins/search/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <ladon/detail/pareto.h>

#include "plugins/search/sampler.h"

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

/// For each point of a front, the volume that it dominates along each of many rays. The rays start at a corner just
/// past the front's worst losses. Their sum estimates the point's hypervolume, up to a factor, at a cost that hardly
/// grows with the number of objectives.
std::vector<std::vector<double>> volumes_along_rays(const std::vector<std::size_t>& front,
                                                    const std::vector<Losses>& losses) {
  constexpr std::size_t rays = 256;
  constexpr double past_the_worst = 0.1;
  const std::size_t objectives = losses[0].size();
  std::vector<std::vector<double>> volumes(front.size(), std::vector(rays, HUGE_VAL));
  std::vector<Losses> directions(rays, Losses(objectives));
  Random random(0, 0);
  for (Losses& direction : directions) {
    std::ranges::generate(direction, [&] { return std::abs(random.normal()); });
    const double length = std::sqrt(std::inner_product(direction.begin(), direction.end(), direction.begin(), 0.0));
    for (double& part : direction) part /= length;
  }
  for (std::size_t objective = 0; objective < objectives; ++objective) {
    const auto loss = [&](std::size_t member) { return losses[member][objective]; };
    const auto [best, worst] = std::ranges::minmax(front, {}, loss);
    const double extent = loss(worst) - loss(best);
    for (std::size_t i = 0; i < front.size(); ++i) {
      const double gain = past_the_worst + (std::isnormal(extent) ? (loss(worst) - loss(front[i])) / extent : 0);
      for (std::size_t ray = 0; ray < rays; ++ray)
        volumes[i][ray] = std::min(volumes[i][ray], gain / directions[ray][objective]);
    }
  }
  for (std::vector<double>& reaches : volumes) {
    for (double& reach : reaches) reach = std::pow(reach, static_cast<double>(objectives));
  }
  return volumes;
}

/// Orders the first `wanted` points of a front greedily, by what each adds to the hypervolume.
std::vector<std::size_t> by_hypervolume(std::vector<std::size_t> front, const std::vector<Losses>& losses,
                                        std::size_t wanted) {
  std::vector<std::vector<double>> volumes = volumes_along_rays(front, losses);
  std::vector<double> covered(volumes[0].size());
  for (std::size_t place = 0; place < std::min(wanted, front.size()); ++place) {
    std::vector<double> gains(front.size() - place);
    for (std::size_t i = 0; i < gains.size(); ++i) {
      for (std::size_t ray = 0; ray < covered.size(); ++ray)
        gains[i] += std::max(volumes[place + i][ray] - covered[ray], 0.0);
    }
    const std::size_t best = place + static_cast<std::size_t>(std::ranges::max_element(gains) - gains.begin());
    std::swap(front[place], front[best]);
    std::swap(volumes[place], volumes[best]);
    for (std::size_t ray = 0; ray < covered.size(); ++ray) covered[ray] = std::max(covered[ray], volumes[place][ray]);
  }
  return front;
}

}  // namespace

bool is_scored(const Trial& trial) { return trial.loss.value_or(HUGE_VAL) < HUGE_VAL; }

std::vector<const Trial*> rank_trials(std::span<const Trial> trials, std::size_t wanted) {
  std::vector<const Trial*> ranked;
  for (const Trial& trial : trials) ranked.push_back(&trial);
  std::ranges::stable_sort(ranked, {}, [](const Trial* trial) { return trial->loss.value_or(HUGE_VAL); });
  if (ranked.empty() || ranked[0]->losses.size() < 2) return ranked;

  const std::vector<const Trial*> by_first_loss = ranked;
  std::vector<Losses> losses;
  for (const Trial* trial : by_first_loss) {
    if (is_scored(*trial)) losses.push_back(trial->losses);
  }
  std::size_t place = 0;
  for (std::vector<std::size_t>& front : detail::pareto_fronts(losses)) {
    // Crowding fills the gaps of a curve well. On a surface it favours the rim, where a trial that is poor in all
    // objectives but one is hardly ever dominated.
    if (place < wanted)
      front = losses[0].size() == 2 ? by_crowding(front, losses) : by_hypervolume(front, losses, wanted - place);
    for (const std::size_t member : front) ranked[place++] = by_first_loss[member];
  }
  return ranked;
}

}  // namespace ladon::search
