#pragma once

#include <cstdint>
#include <vector>

#include <ATen/core/Tensor.h>

namespace ladon::lm {

/// One layer's keys and values for one sequence, oldest slot first. Each head holds its own tokens, but all hold the
/// same number, so the cache is dense and needs no mask. Keys are stored with their position applied.
/// A copy is cheap: the two share the slots so far, which never change, and each goes on by itself.
class LayerCache {
 public:
  LayerCache() = default;
  LayerCache(const LayerCache& other);
  LayerCache& operator=(const LayerCache& other) { return *this = LayerCache(other); }
  LayerCache(LayerCache&&) noexcept = default;
  LayerCache& operator=(LayerCache&&) noexcept = default;
  ~LayerCache() = default;
  /// Slots per head.
  std::int64_t length() const { return length_; }

  // Views that are good until the next change. They need at least one `append` before them.
  at::Tensor keys() const { return keys_.narrow(1, 0, length_); }            ///< [heads, length, head size]
  at::Tensor values() const { return values_.narrow(1, 0, length_); }        ///< [heads, length, head size]
  at::Tensor positions() const { return positions_.narrow(1, 0, length_); }  ///< [heads, length]: each slot's token

  /// Adds consecutive tokens, each tensor [heads, tokens, head size]. Older slots move only when the room runs out.
  void append(const at::Tensor& keys, const at::Tensor& values, std::int64_t first_position);
  /// Evicts all but `slots` [heads, kept], which ascend within each head.
  void keep(const at::Tensor& slots);
  /// Gives the slots other keys, of the shape of `keys()`. Copies of this cache keep theirs.
  void replace_keys(const at::Tensor& keys);

 private:
  at::Tensor keys_;
  at::Tensor values_;
  at::Tensor positions_;
  std::int64_t length_ = 0;
  std::int64_t room_ = 0;  // The slots that this object may fill.
};

/// All that a model remembers of one sequence.
struct KvCache {
  explicit KvCache(int layer_count) : layers(static_cast<std::size_t>(layer_count)) {}

  std::vector<LayerCache> layers;
  std::int64_t tokens_seen = 0;  ///< Evicted or not. It is the next token's position.
};

}  // namespace ladon::lm
