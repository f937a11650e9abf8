#include <ATen/ops/arange.h>

#include <ladon/lm/kv_cache.h>

namespace ladon::lm {
namespace {

// Writes `added` after the first `used` slots of `store`, which grows when it is full.
void append_slots(at::Tensor& store, std::int64_t used, const at::Tensor& added) {
  const std::int64_t needed = used + added.size(1);
  if (!store.defined() || store.size(1) < needed) {
    std::vector<std::int64_t> shape = added.sizes().vec();
    shape[1] = 2 * needed;
    at::Tensor grown = added.new_empty(shape);
    if (used > 0) grown.narrow(1, 0, used).copy_(store.narrow(1, 0, used));
    store = std::move(grown);
  }
  store.narrow(1, used, added.size(1)).copy_(added);
}

}  // namespace

void LayerCache::append(const at::Tensor& keys, const at::Tensor& values, std::int64_t first_position) {
  const std::int64_t count = keys.size(1);
  const at::Tensor positions = at::arange(first_position, first_position + count, keys.options().dtype(at::kLong));
  append_slots(keys_, length_, keys);
  append_slots(values_, length_, values);
  append_slots(positions_, length_, positions.expand({keys.size(0), count}));
  length_ += count;
}

void LayerCache::keep(const at::Tensor& slots) {
  const std::int64_t kept = slots.size(1);
  if (kept == length_) return;
  const at::Tensor rows = slots.unsqueeze(2).expand({-1, -1, keys_.size(2)});
  append_slots(keys_, 0, keys().gather(1, rows));
  append_slots(values_, 0, values().gather(1, rows));
  append_slots(positions_, 0, positions().gather(1, slots));
  length_ = kept;
}

}  // namespace ladon::lm
