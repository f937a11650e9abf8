#include "plugins/lm/models/llama_config.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "plugins/lm/models/config_json.h"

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

LlamaConfig read_llama_config(const Config& json, const std::optional<RopeScaling>& scaling) {
  for (const char* key : {"attention_bias", "mlp_bias"}) {
    if (json.get(key, false)) throw json[key].error("a Llama with biases is not supported");
  }
  if (const auto activation = json.get<std::string>("hidden_act", "silu"); activation != "silu") {
    throw json["hidden_act"].error(fmt::format("the activation '{}' is not supported; silu is", activation));
  }

  LlamaConfig config;
  config.vocabulary = read_size(json, "vocab_size");
  config.hidden_size = read_size(json, "hidden_size");
  config.intermediate_size = read_size(json, "intermediate_size");
  config.layers = read_size(json, "num_hidden_layers");
  config.query_heads = read_size(json, "num_attention_heads");
  config.kv_heads = read_size(json, "num_key_value_heads", config.query_heads);
  config.head_size = read_size(json, "head_dim", static_cast<int>(config.hidden_size / config.query_heads));
  if (config.query_heads % config.kv_heads != 0) {
    throw json["num_key_value_heads"].error(fmt::format("must divide the {} attention heads", config.query_heads));
  }
  if (config.head_size % 2 != 0) throw json.error(fmt::format("the head size {} is odd", config.head_size));
  config.norm_epsilon = json.get("rms_norm_eps", 1e-6);
  config.attention_dropout = read_probability(json, "attention_dropout", 0);
  config.initial_deviation = json.get("initializer_range", 0.02);
  config.tied_embeddings = json.get("tie_word_embeddings", false);

  const Config rope = rope_node(json);
  config.rope_theta = rope.get("rope_theta", json.get("rope_theta", 10000.0));
  config.rope_scaling = scaling ? *scaling : read_rope_scaling(rope);
  config.bos = json.get<std::optional<Token>>("bos_token_id", std::nullopt);
  config.eos = read_eos_tokens(json);
  return config;
}

std::vector<float> rope_frequencies(const LlamaConfig& config) {
  const RopeScaling& scaling = config.rope_scaling;
  const auto size = static_cast<double>(config.head_size);
  double base = config.rope_theta;
  if (scaling.rule() == "ntk") base *= std::pow(scaling.alpha * (scaling.factor - 1) + 1, size / (size - 2));

  std::vector<float> frequencies;
  for (std::int64_t i = 0; i < config.head_size; i += 2) {
    // Rounded where transformers rounds, since a position multiplies any difference.
    const auto exponent = static_cast<float>(static_cast<double>(i) / size);
    double frequency = 1 / static_cast<float>(std::pow(base, exponent));
    if (scaling.rule() == "linear") frequency /= scaling.factor;
    if (scaling.rule() == "llama3") frequency = llama3_frequency(frequency, scaling);
    frequencies.push_back(static_cast<float>(frequency));
  }
  return frequencies;
}

}  // namespace ladon::lm
