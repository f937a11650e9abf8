#include <ATen/ops/arange.h>

#include <ladon/lm/kv_cache.h>

namespace ladon::lm {

LayerCache::LayerCache(const LayerCache& other)
    : keys_(other.keys_),
      values_(other.values_),
      positions_(other.positions_),
      length_(other.length_),
      room_(length_) {}

void LayerCache::append(const at::Tensor& keys, const at::Tensor& values, std::int64_t first_position) {
  constexpr std::int64_t least_spare = 64;
  const std::int64_t count = keys.size(1);
  const std::int64_t needed = length_ + count;
  const bool grows = needed > room_;
  if (grows) room_ = needed + std::max(needed / 2, least_spare);
  const auto add = [&](at::Tensor& store, const at::Tensor& added) {
    if (grows) {
      at::DimVector shape(added.sizes());
      shape[1] = room_;
      at::Tensor grown = added.new_empty(shape);
      if (length_ > 0) grown.narrow(1, 0, length_).copy_(store.narrow(1, 0, length_));
      store = std::move(grown);
    }
    store.narrow(1, length_, count).copy_(added);
  };
  add(keys_, keys);
  add(values_, values);
  add(positions_, at::arange(first_position, first_position + count, keys.options().dtype(at::kLong))
                      .expand({keys.size(0), count}));
  length_ = needed;
}

void LayerCache::keep(const at::Tensor& slots) {
  const std::int64_t kept = slots.size(1);
  if (kept == length_) return;
  // Whole rows are copied many times faster than a gather's single values.
  const std::int64_t heads = keys_.size(0);
  const at::Tensor rows = at::arange(heads, slots.options()).mul_(keys_.size(1)).unsqueeze(1).add(slots).flatten();
  for (at::Tensor* store : {&keys_, &values_, &positions_}) {
    *store = store->flatten(0, 1).index_select(0, rows).unflatten(0, {heads, kept});
  }
  length_ = room_ = kept;
}

void LayerCache::replace_keys(const at::Tensor& keys) {
  keys_ = keys.to(keys_.scalar_type()).contiguous();
  values_ = values().contiguous();
  positions_ = positions().contiguous();
  room_ = length_;
}

}  // namespace ladon::lm
