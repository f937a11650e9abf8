#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <ladon/job.h>
#include <ladon/train/strategy.h>

#include "plugins/train/loop/draft.h"
#include "plugins/train/settings.h"
#include "plugins/train/tuning/frozen_weights.h"
#include "plugins/train/tuning/lora.h"

namespace ladon::train {

/// Stands between a Model's weights and those that an Engine trains, which differ under `freeze` and LoRA. A function
/// that returns Tensors for the engine has also set the frozen weights. They throw Error for what does not fit.
///
/// A LoRA checkpoint holds the adapter and a checksum of the base, which is read again from where it first came.
class ModelWeights {
 public:
  /// Calls Model::layers. The model must outlive this object, and this object the workload.
  ModelWeights(const Job& job, const Settings& settings, Model& model, const DataInfo& data, c10::Device device,
               std::uint64_t seed);

  /// Sets the workload's layers.
  void fill(Workload& workload);
  /// All the model's and the adapter's, frozen or not.
  std::int64_t count() const;
  std::int64_t count_frozen() const;
  /// As in InitTarget.
  Tensors stored_like() const;

  // The engine's first weights.
  Tensors start_afresh();
  Tensors start_from(Tensors stored, const std::optional<ModelName>& origin);
  Tensors start_from_part(Tensors stored);
  Tensors start_from_adapter(const std::filesystem::path& folder);

  void store(const Tensors& trained, CheckpointDraft& draft) const;
  Checkpoint::Files files() const;
  /// The engine's weights in a checkpoint. For an adapter, `load_init_from` may be called to bring back the base.
  Tensors read(const Checkpoint& checkpoint, const std::function<void()>& load_init_from);
  /// Throws Error unless the checkpoint has an optimiser's state for all that this job trains.
  void require_same_training(const Checkpoint& checkpoint) const;

  /// The model.safetensors of the base with the engine's adapter added.
  Tensors merged(const Tensors& adapter) const;

 private:
  struct Base {
    std::optional<ModelName> origin;
    bool is_initial = true;  // It is the network's own, and does not come from init_from.
    std::string checksum;
  };

  FrozenWeights::Shapes choose_frozen(const std::vector<std::string>& patterns) const;
  Tensors initial_weights() const;
  Tensors start(Tensors weights, Base base);
  void require_base_of(const Checkpoint& checkpoint) const;

  Model& model_;
  const Tunable* tunable_;  // Null unless it is a language model.
  std::uint64_t seed_;
  std::vector<Layer> layers_;
  FrozenWeights::Shapes shapes_;  // Without the adapter's.
  std::optional<Lora> lora_;
  std::optional<FrozenWeights> frozen_;
  Base base_;  // Only for LoRA.
};

}  // namespace ladon::train
