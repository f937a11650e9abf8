#include "plugins/lm/models/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include "plugins/lm/kernels/cpu_rows.h"
#include "plugins/torch/transfer.h"

namespace ladon::lm {
namespace {

std::optional<std::string> fault_in_rule(const std::string& rule) {
  if (rule == "default" || rule == "linear" || rule == "llama3" || rule == "ntk") return std::nullopt;
  return fmt::format("the RoPE scaling '{}' is not supported; default, linear, llama3 and ntk are", rule);
}

// transformers 4 has `rope_theta` beside `rope_scaling`; 5 has both within `rope_parameters`.
Config rope_node(const Config& json) {
  for (const char* key : {"rope_scaling", "rope_parameters"}) {
    if (const auto node = json.find(key); node && !node->value().is_null()) return *node;
  }
  return {};
}

RopeScaling read_rope_scaling(const Config& node) {
  RopeScaling scaling;
  scaling.type = node.get<std::string>("rope_type", node.get<std::string>("type", scaling.type));
  if (const auto fault = fault_in_rule(scaling.type)) throw node.error(*fault);
  scaling.factor = node.get("factor", scaling.factor);
  scaling.low_freq_factor = node.get("low_freq_factor", scaling.low_freq_factor);
  scaling.high_freq_factor = node.get("high_freq_factor", scaling.high_freq_factor);
  scaling.original_max_position_embeddings =
      node.get("original_max_position_embeddings", scaling.original_max_position_embeddings);
  return scaling;
}

// Llama 3 slows the waves that are longer than its first context, keeps the short ones, and blends in between.
double llama3_frequency(double frequency, const RopeScaling& scaling) {
  const double turns = scaling.original_max_position_embeddings * frequency / (2 * std::numbers::pi);
  const double kept =
      std::clamp((turns - scaling.low_freq_factor) / (scaling.high_freq_factor - scaling.low_freq_factor), 0.0, 1.0);
  return frequency * (kept + (1 - kept) / scaling.factor);
}

}  // namespace

void describe(Fields& field, RopeScaling& scaling) {
  field("type", scaling.type).alias("rope_type").help("default, linear, llama3 or ntk");
  field("override", scaling.override).help("Replaces the type");
  field("factor", scaling.factor).help("How many times longer the context becomes").min(1);
  field("alpha", scaling.alpha).help("For ntk: scales the growth of the base").min(0);
  field("low_freq_factor", scaling.low_freq_factor).help("For llama3: waves with fewer turns are slowed");
  field("high_freq_factor", scaling.high_freq_factor).help("For llama3: waves with more turns are kept");
  field("original_max_position_embeddings", scaling.original_max_position_embeddings)
      .help("For llama3: the context in which turns are counted")
      .min(1);
  field.check([&scaling] {
    if (const auto fault = fault_in_rule(scaling.rule())) {
      throw ArgumentError(scaling.override ? "override" : "type", *fault);
    }
    if (scaling.rule() == "default" && scaling.factor != 1) {
      throw ArgumentError("factor", "has no effect without a type", {"add type: linear, llama3 or ntk"});
    }
    if (scaling.high_freq_factor <= scaling.low_freq_factor) {
      throw ArgumentError("high_freq_factor", "must be above low_freq_factor");
    }
  });
}

Rope::Rope(const Config& json, const std::optional<RopeScaling>& given_scaling, std::int64_t head_size) {
  const Config node = rope_node(json);
  double base = node.get("rope_theta", json.get("rope_theta", 10000.0));
  const RopeScaling scaling = given_scaling ? *given_scaling : read_rope_scaling(node);
  const auto size = static_cast<double>(head_size);
  if (scaling.rule() == "ntk") base *= std::pow(scaling.alpha * (scaling.factor - 1) + 1, size / (size - 2));

  for (std::int64_t i = 0; i < head_size; i += 2) {
    // Rounded where transformers rounds, since a position multiplies any difference.
    const auto exponent = static_cast<float>(static_cast<double>(i) / size);
    double frequency = 1 / static_cast<float>(std::pow(base, exponent));
    if (scaling.rule() == "linear") frequency /= scaling.factor;
    if (scaling.rule() == "llama3") frequency = llama3_frequency(frequency, scaling);
    frequencies_.push_back(static_cast<float>(frequency));
  }
}

std::vector<at::Tensor> Rope::rotation(const at::Tensor& numbers, at::ScalarType dtype) const {
  const at::Tensor angles = numbers.to(at::kFloat).outer(upload(at::tensor(frequencies_), numbers.device()));
  const at::Tensor cos = angles.cos().to(dtype);
  const at::Tensor sin = angles.sin().to(dtype);
  return {at::cat({cos, cos}, 1), at::cat({sin.neg(), sin}, 1)};
}

at::Tensor Rope::rotate(const at::Tensor& heads, const std::vector<at::Tensor>& rotation) {
  if (heads.dim() == 3 && suit_row_kernels(heads, rotation[0])) return rotate_on_cpu(heads, rotation[0], rotation[1]);
  // Component i pairs with component i + size / 2, so rolling a head by half its size lines the partners up.
  return heads.mul(rotation[0]).addcmul_(heads.roll(heads.size(-1) / 2, -1), rotation[1]);
}

}  // namespace ladon::lm
