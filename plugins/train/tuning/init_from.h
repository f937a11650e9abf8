#pragma once

#include <filesystem>
#include <optional>

#include <ladon/job.h>
#include <ladon/torch/checkpoint.h>

#include "plugins/train/tuning/options.h"
#include "plugins/train/tuning/tunable.h"

namespace ladon::train {

/// A network whose first weights can come from elsewhere. The functions throw Error for what does not fit.
class InitTarget {
 public:
  virtual ~InitTarget() = default;

  /// Tensors with the names and shapes of its model.safetensors, and with any values.
  virtual Tensors stored_like() = 0;
  /// `stored` takes the place of model.safetensors. `origin` is set if transformers would load the same weights.
  virtual void start_from(Tensors stored, const std::optional<ModelName>& origin) = 0;
  /// The tensors that `stored` lacks keep their initial values.
  virtual void start_from_part(Tensors stored) = 0;
  /// Starts from the initial weights and the LoRA adapter in `folder`.
  virtual void start_from_adapter(const std::filesystem::path& folder) = 0;
};

/// Gives `target` the weights of a checkpoint, a safetensors file, a folder in Hugging Face's layout or a model on the
/// hub. Every rank calls it. Returns the checkpoint, if that is what `source` is.
std::optional<Checkpoint> init_from(const Job& job, const std::filesystem::path& source, const InitOptions& options,
                                    InitTarget& target);

}  // namespace ladon::train
