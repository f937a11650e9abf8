#include "plugins/lm/kernels/projection.h"
#include "plugins/lm/models/architectures/llama.h"
#include "plugins/lm/models/architectures/table.h"
#include "plugins/lm/models/sliding_windows.h"

namespace ladon::lm {
namespace {

// A Llama whose queries, keys and values have biases, and whose layers may have a sliding window.
class Qwen2 final : public Llama {
 public:
  Qwen2(const Config& json, const std::optional<RopeScaling>& scaling)
      : Llama(json, scaling), windows_(SlidingWindows::of_qwen(json, config_.layers)) {}

  std::optional<std::int64_t> window(int layer) const override { return windows_[layer]; }

 private:
  Layout::Block block(const std::string& prefix) const override {
    const auto piece = [&](const char* module, int heads) {
      return WeightSpec::Piece{prefix + "self_attn." + module + ".bias", {heads * config_.head_size}};
    };
    Layout::Block block = Llama::block(prefix);
    block.attention.push_back(
        {prefix + "self_attn.qkv_proj.bias",
         {piece("q_proj", config_.query_heads), piece("k_proj", config_.kv_heads), piece("v_proj", config_.kv_heads)}});
    return block;
  }

  at::Tensor project_heads(const at::Tensor& normalised, Weights weights) const override {
    const auto& [scale, query_key_value, output, bias] = unpack<4>(weights);
    return split_heads(project(normalised, query_key_value, bias), config_.head_size);
  }

  SlidingWindows windows_;
};

}  // namespace

std::shared_ptr<const Architecture> read_qwen2(const Config& json, const std::optional<RopeScaling>& scaling) {
  return std::make_shared<Qwen2>(json, scaling);
}

}  // namespace ladon::lm
