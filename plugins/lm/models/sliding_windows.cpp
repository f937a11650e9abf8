#include "plugins/lm/models/sliding_windows.h"

#include <fmt/format.h>

#include <ladon/codec.h>

#include "plugins/lm/models/config_json.h"

namespace ladon::lm {
namespace {

// Null means no window, but an absent key means transformers' default.
std::optional<std::int64_t> read_window_size(const Config& json) {
  const auto node = json.find("sliding_window");
  if (node && node->value().is_null()) return std::nullopt;
  return read_size(json, "sliding_window", 4096);
}

}  // namespace

SlidingWindows SlidingWindows::of_mistral(const Config& json, int layers) {
  return {json, layers, read_window_size(json), 0};
}

SlidingWindows SlidingWindows::of_qwen(const Config& json, int layers) {
  const bool has_window = json.get("use_sliding_window", false);
  return {json, layers, has_window ? read_window_size(json) : std::nullopt, json.get("max_window_layers", 28)};
}

SlidingWindows::SlidingWindows(const Config& json, int layers, std::optional<std::int64_t> size,
                               int first_sliding_layer) {
  const auto types = json.find("layer_types");
  if (!types || types->value().is_null()) {
    for (int layer = 0; layer < layers; ++layer) windows_.push_back(layer < first_sliding_layer ? std::nullopt : size);
    return;
  }
  for (const Config& node : types->elements()) {
    const auto type = node.as<std::string>();
    const bool slides = type == "sliding_attention";
    if (!slides && type != "full_attention") {
      throw node.error(
          fmt::format("the layer type '{}' is not supported; full_attention and sliding_attention are", type));
    }
    if (slides && !size) throw node.error("this layer has a sliding window, but the model's is switched off");
    windows_.push_back(slides ? size : std::nullopt);
  }
  if (std::ssize(windows_) != layers) {
    throw types->error(fmt::format("expected a type for each of the {} layers, found {}", layers, windows_.size()));
  }
}

}  // namespace ladon::lm
