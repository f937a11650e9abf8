#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ladon/fields.h>
#include <ladon/lm/tokenizer.h>

namespace ladon::lm {

/// A rule that stretches rotary embeddings over more positions than the model was trained on.
struct RopeScaling {
  std::string type = "default";
  std::optional<std::string> override;  ///< Replaces `type`. NAMM's configs ask for `ntk` this way.
  double factor = 1;
  double alpha = 1;
  double low_freq_factor = 1;
  double high_freq_factor = 4;
  double original_max_position_embeddings = 8192;

  const std::string& rule() const { return override ? *override : type; }
};

void describe(Fields& field, RopeScaling& scaling);

struct LlamaConfig {
  std::int64_t vocabulary = 0;
  std::int64_t hidden_size = 0;
  std::int64_t intermediate_size = 0;
  int layers = 0;
  int query_heads = 0;
  int kv_heads = 0;
  std::int64_t head_size = 0;
  double norm_epsilon = 0;
  double attention_dropout = 0;
  double initial_deviation = 0;
  bool tied_embeddings = false;
  double rope_theta = 0;
  RopeScaling rope_scaling;
  std::optional<Token> bos;
  Tokens eos;
};

/// Reads a config.json of transformers 4 or 5. `scaling`, if given, replaces the model's own.
LlamaConfig read_llama_config(const Config& json, const std::optional<RopeScaling>& scaling);

/// The angle per position of each pair of a head's components.
std::vector<float> rope_frequencies(const LlamaConfig& config);

}  // namespace ladon::lm
