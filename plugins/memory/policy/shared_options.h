#pragma once

#include <cstdint>
#include <optional>

#include <ladon/fields.h>
#include <ladon/memory/deep_policy.h>

namespace ladon::memory {

inline void describe_sharing(Fields& field, Sharing& sharing) {
  field("per_layer", sharing.per_layer).help("Each layer has its own parameters");
  field("per_head", sharing.per_head).help("Each KV head has its own parameters");
  field("shared", sharing.shared)
      .help("One set of parameters, whatever per_layer and per_head say here or in the policy");
}

/// NAMM's configs pass the same arguments to the parts that have no parameters.
inline void describe_idle_sharing(Fields& field) {
  for (const char* name : {"per_layer", "per_head", "shared"}) field.idle(name, "this part has no parameters");
}

struct EmaParams {
  double coeff = 0.99;
};

inline void describe(Fields& field, EmaParams& params) {
  field("coeff", params.coeff).help("The share of the average that outlives one token").min(0).max(1);
  field.only("learned", {false}, "the coefficient is not evolved");
  field.idle("reduction_stride", "the spectrogram's hop decides it");
}

enum class Reduction : std::uint8_t { ema };

inline void describe(Choices<Reduction>& choice) { choice("ema", Reduction::ema); }

/// How a component's output is averaged and normalised. The defaults are the spectrogram's.
struct OutputParams {
  std::optional<Reduction> reduction = Reduction::ema;
  EmaParams ema;
  bool normalize = false;
  bool collect_in_training = false;
  bool collect_in_evaluation = true;
};

inline void describe(Fields& field, OutputParams& params) {
  field("reduction_mode", params.reduction).help("How outputs are combined over time");
  field("ema_params", params.ema).help("The moving average");
  field("online_output_normalization", params.normalize).help("Standardise each feature");
  field("update_norm_during_training", params.collect_in_training).help("Generations add to the statistics");
  field("update_norm_during_eval", params.collect_in_evaluation).help("Evaluations add to the statistics");
  field.only("requires_recomputation", {true}, "every slot is scored again at each update");
  field.only("output_past_non_reduced_history", {false}, "past outputs are not kept");
  field.idle("max_non_reduced_history_len", "past outputs are not kept");
}

}  // namespace ladon::memory
