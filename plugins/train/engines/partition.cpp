#include "plugins/train/engines/partition.h"

#include <algorithm>
#include <numeric>

#include <c10/util/accumulate.h>
#include <fmt/format.h>

#include <ladon/error.h>

namespace ladon::train {
namespace {

// Fills each stage up to a cost of `limit`, but leaves one layer for each later stage. If the limit is too low, the
// last stage ends before the model does.
std::vector<std::size_t> fill(const std::vector<std::int64_t>& costs, std::size_t stages, std::int64_t limit) {
  std::vector<std::size_t> edges{0};
  for (std::size_t later = stages; later-- > 0;) {
    std::size_t end = edges.back();
    for (std::int64_t load = 0; end + later < costs.size() && load + costs[end] <= limit;) load += costs[end++];
    edges.push_back(end);
  }
  return edges;
}

std::vector<std::size_t> balance(const Workload& workload, std::size_t stages) {
  const std::vector<Layer>& layers = workload.layers;
  std::vector<std::int64_t> costs = workload.frozen_sizes;
  costs.resize(layers.size());
  for (std::size_t i = 0; i < layers.size(); ++i) {
    for (const Layer::Weight& weight : layers[i].weights) costs[i] += c10::multiply_integers(weight.shape);
  }
  std::int64_t low = std::ranges::max(costs);
  std::int64_t high = std::reduce(costs.begin(), costs.end());
  while (low < high) {
    const std::int64_t middle = std::midpoint(low, high);
    if (fill(costs, stages, middle).back() == layers.size()) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return fill(costs, stages, low);
}

}  // namespace

Partition::Partition(const Workload& workload, std::size_t stages,
                     const std::optional<std::vector<std::size_t>>& sizes) {
  const std::vector<Layer>& layers = workload.layers;
  if (stages > layers.size()) {
    throw Error(fmt::format("the model has {} layers, too few for a stage on each of {} ranks", layers.size(), stages));
  }
  if (sizes) {
    edges.push_back(0);
    std::partial_sum(sizes->begin(), sizes->end(), std::back_inserter(edges));
    if (sizes->size() != stages || edges.back() != layers.size()) {
      throw ArgumentError("stage_layers", fmt::format("expected {} numbers, one for each rank, that add up to the "
                                                      "model's {} layers",
                                                      stages, layers.size()));
    }
  } else {
    edges = balance(workload, stages);
  }

  std::map<std::string, std::size_t> first_user;
  for (std::size_t stage = 0; stage < stages; ++stage) {
    for (std::size_t layer = edges[stage]; layer < edges[stage + 1]; ++layer) {
      for (const Layer::Weight& weight : layers[layer].weights) {
        const bool is_shared = first_user.emplace(weight.name, stage).first->second != stage;
        if (is_shared && std::ranges::count(shared, weight.name, &Layer::Weight::name) == 0) shared.push_back(weight);
      }
    }
  }
}

}  // namespace ladon::train
