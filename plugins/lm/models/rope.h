#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include <ladon/config.h>
#include <ladon/fields.h>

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

/// Rotary position embedding: it turns each pair of a head's components by an angle that grows with the position.
class Rope {
 public:
  /// Reads a config.json of transformers 4 or 5. `given_scaling`, if there is one, replaces the model's own.
  Rope(const Config& json, const std::optional<RopeScaling>& given_scaling, std::int64_t head_size);

  /// The cosines and the signed sines for the positions `numbers`, each [tokens, head size].
  std::vector<at::Tensor> rotation(const at::Tensor& numbers, at::ScalarType dtype) const;
  /// Applies a rotation to queries or keys [..., tokens, head size].
  static at::Tensor rotate(const at::Tensor& heads, const std::vector<at::Tensor>& rotation);

  const std::vector<float>& frequencies() const { return frequencies_; }

 private:
  std::vector<float> frequencies_;  // For each pair of components, the angle per position.
};

}  // namespace ladon::lm
