#include <ATen/ops/cat.h>

#include "plugins/lm/kernels/projection.h"
#include "plugins/lm/models/architectures/llama.h"
#include "plugins/lm/models/architectures/table.h"
#include "plugins/lm/models/sliding_windows.h"

namespace ladon::lm {
namespace {

// A Llama that normalises each head's queries and keys, and whose layers may have a sliding window.
class Qwen3 final : public Llama {
 public:
  Qwen3(const Config& json, const std::optional<RopeScaling>& scaling)
      : Llama(json, scaling, /*default_head_size=*/128), windows_(SlidingWindows::of_qwen(json, config_.layers)) {}

  std::optional<std::int64_t> window(int layer) const override { return windows_[layer]; }

 private:
  Layout::Block block(const std::string& prefix) const override {
    Layout::Block block = Llama::block(prefix);
    for (const char* name : {"self_attn.q_norm.weight", "self_attn.k_norm.weight"}) {
      block.attention.push_back(plain_weight(prefix + name, {config_.head_size}, 1, 0));
    }
    return block;
  }

  at::Tensor project_heads(const at::Tensor& normalised, Weights weights) const override {
    const auto& [query_scale, key_scale] = unpack<2>(weights.last(2));
    const std::vector<at::Tensor> parts =
        Llama::project_heads(normalised, weights)
            .split_with_sizes({config_.query_heads, config_.kv_heads, config_.kv_heads}, -3);
    return at::cat({normalise(parts[0], query_scale), normalise(parts[1], key_scale), parts[2]}, -3);
  }

  SlidingWindows windows_;
};

}  // namespace

std::shared_ptr<const Architecture> read_qwen3(const Config& json, const std::optional<RopeScaling>& scaling) {
  return std::make_shared<Qwen3>(json, scaling);
}

}  // namespace ladon::lm
