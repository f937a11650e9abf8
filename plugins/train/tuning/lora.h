#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <ladon/job.h>
#include <ladon/train/model.h>

#include "plugins/train/tuning/options.h"
#include "plugins/train/tuning/tunable.h"

namespace ladon::train {

/// Low-rank adaptation (Hu et al., 2021), with the arithmetic, the names and the files of peft. Beside a projection W
/// of its input x, a layer computes scale * B A dropout(x), where A and B are the adapter's weights
/// MODULE.lora_A.weight and MODULE.lora_B.weight.
class Lora {
 public:
  static constexpr const char* part = "adapter_model";
  static constexpr const char* config_file = "adapter_config.json";
  /// The model's config.json. Under that name, transformers would take the folder for a whole model.
  static constexpr const char* base_config_file = "base_config.json";

  /// Throws ArgumentError for a target that names no projection. The model must outlive this object and its layers.
  Lora(LoraOptions options, const Tunable& model);

  /// The layer with the adapter's weights for its projections, which follow its own.
  Layer adapted(Layer layer) const;
  /// Draws from libtorch's generator. B is zero, so the new adapter changes nothing.
  Tensors initial_weights() const;
  /// The base's weights with the adapter added, in float32.
  Tensors merged(Tensors base, const Tensors& adapter) const;

  /// The tensors of adapter_model.safetensors.
  static Tensors to_stored(const Tensors& adapter);
  /// The text of adapter_config.json.
  std::string config(const std::optional<ModelName>& base) const;
  /// The weights in an adapter's folder. Throws Error if they would compute something else with these options.
  Tensors read(const std::filesystem::path& folder) const;

 private:
  std::vector<Layer::Weight> weights_for(const Tunable::Piece& target) const;
  double alpha() const { return options_.alpha.value_or(static_cast<double>(*options_.r)); }
  double scale() const;

  LoraOptions options_;
  const Tunable& model_;
  std::vector<Tunable::Piece> targets_;
};

/// The error for an adapter that a job without LoRA is asked to load.
Error adapter_without_lora();
/// The error for LoRA on any other network.
ConfigError lora_without_language_model(const Job& job);

}  // namespace ladon::train
