#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <ladon/config.h>

namespace ladon::lm {

/// Each layer's sliding window, as a config.json gives it. `layer_types`, if it is there, says which layers have one.
class SlidingWindows {
 public:
  /// Without `layer_types`, every layer has the window, unless `sliding_window` is null.
  static SlidingWindows of_mistral(const Config& json, int layers);
  /// There is a window only with `use_sliding_window`. Without `layer_types`, the first `max_window_layers` lack it.
  static SlidingWindows of_qwen(const Config& json, int layers);

  std::optional<std::int64_t> operator[](int layer) const { return windows_.at(static_cast<std::size_t>(layer)); }

 private:
  SlidingWindows(const Config& json, int layers, std::optional<std::int64_t> size, int first_sliding_layer);

  std::vector<std::optional<std::int64_t>> windows_;
};

}  // namespace ladon::lm
