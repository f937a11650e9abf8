#include "plugins/train/sampler.h"

#include <numeric>

#include <ladon/torch/random.h>

namespace ladon::train {

std::vector<std::int64_t> permutation(std::int64_t count, std::uint64_t seed) {
  std::vector<std::int64_t> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(seed);
  for (std::size_t left = order.size(); left > 1; --left) std::swap(order[left - 1], order[random() % left]);
  return order;
}

std::vector<std::int64_t> Sampler::take(std::int64_t first_place, std::int64_t count) {
  std::vector<std::int64_t> taken;
  for (std::int64_t place = first_place; place < first_place + count; ++place) {
    if (seed_ && place / examples_ != epoch_) {
      epoch_ = place / examples_;
      order_ = std::vector<std::int64_t>();  // Two orders at once would double the memory of a large data set.
      order_ = permutation(examples_, derive_seed(*seed_, "epoch", static_cast<std::uint64_t>(epoch_)));
    }
    taken.push_back(seed_ ? order_[static_cast<std::size_t>(place % examples_)] : place % examples_);
  }
  return taken;
}

}  // namespace ladon::train
