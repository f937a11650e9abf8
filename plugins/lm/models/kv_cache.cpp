#include <cstring>
#include <numeric>

#include <ATen/ops/arange.h>

#include <ladon/lm/kv_cache.h>

namespace ladon::lm {
namespace {

// Copies `rows` [heads, count, head size] to the slots from `first` on. On the CPU, libtorch takes longer to plan the
// copy of one token than to make it.
void write_slots(const at::Tensor& store, std::int64_t first, const at::Tensor& rows) {
  const bool is_plain = store.is_cpu() && rows.is_cpu() && rows.dtype() == store.dtype() && !rows.requires_grad() &&
                        rows.size(0) == store.size(0) && rows.size(2) == store.size(2) && rows.stride(2) == 1;
  if (!is_plain) {
    store.narrow(1, first, rows.size(1)).copy_(rows);
    return;
  }
  const std::int64_t bytes = rows.element_size();
  const auto* const from = static_cast<const char*>(rows.const_data_ptr());
  auto* const to = static_cast<char*>(store.mutable_data_ptr());
  const at::IntArrayRef sizes = rows.sizes();
  const at::IntArrayRef from_steps = rows.strides();
  const at::IntArrayRef to_steps = store.strides();
  for (std::int64_t head = 0; head < sizes[0]; ++head) {
    for (std::int64_t row = 0; row < sizes[1]; ++row) {
      std::memcpy(to + (head * to_steps[0] + (first + row) * to_steps[1]) * bytes,
                  from + (head * from_steps[0] + row * from_steps[1]) * bytes,
                  static_cast<std::size_t>(sizes[2] * bytes));
    }
  }
}

// Numbers `count` slots of each head, from the slot `first` on.
void write_positions(const at::Tensor& store, std::int64_t first, std::int64_t count, std::int64_t first_position) {
  if (!store.is_cpu()) {
    store.narrow(1, first, count).copy_(at::arange(first_position, first_position + count, store.options()));
    return;
  }
  for (std::int64_t head = 0; head < store.size(0); ++head) {
    std::int64_t* const slots = store.mutable_data_ptr<std::int64_t>() + head * store.stride(0) + first;
    std::iota(slots, slots + count, first_position);
  }
}

}  // namespace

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
  if (needed > room_) {
    room_ = needed + std::max(needed / 2, least_spare);
    const auto grow = [&](at::Tensor& store, at::Tensor grown) {
      if (length_ > 0) grown.narrow(1, 0, length_).copy_(store.narrow(1, 0, length_));
      store = std::move(grown);
    };
    grow(keys_, keys.new_empty({keys.size(0), room_, keys.size(2)}));
    grow(values_, values.new_empty({values.size(0), room_, values.size(2)}));
    grow(positions_, keys.new_empty({keys.size(0), room_}, at::kLong));
  }
  write_slots(keys_, length_, keys);
  write_slots(values_, length_, values);
  write_positions(positions_, length_, count, first_position);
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
