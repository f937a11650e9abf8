#pragma once

// A trained policy as one safetensors file: its parameters, its statistics, and the config that builds it.

#include <filesystem>
#include <memory>
#include <optional>

#include <ladon/memory/memory_model.h>
#include <ladon/object.h>

#include "plugins/memory/policy/budget.h"

namespace ladon::memory {

/// Writes the policy of `model` atomically. `config` is the resolved node that builds the policy.
void save_policy(const std::filesystem::path& file, const Value& config, const MemoryModel& model,
                 const at::Tensor& parameters);

/// A policy that is read from its file. Its initial parameters are the trained ones. It fits any model, unless it has
/// parameters per layer or per head.
class SavedPolicy final : public Policy {
 public:
  static constexpr int format_version = 1;

  struct Changes {
    std::optional<Budget> budget;  ///< Replaces the saved one.
    bool transfer = false;         ///< Parameters per layer or head are carried over to a model of another shape.
  };

  /// Throws Error if the file holds no policy, if a newer ladon wrote it, or if its policy cannot take the changes.
  SavedPolicy(const std::filesystem::path& file, Builder& builder, const Changes& changes);

  /// The config that builds the policy, with the changes.
  const Value& config() const { return config_; }
  /// The schedule that the policy was trained with.
  const UpdateSchedule& schedule() const { return schedule_; }
  /// The layers and KV heads of the model that the parameters are for. Release 0.1 did not save them.
  const std::optional<lm::ModelInfo>& shape() const { return shape_; }

  void fit(const lm::ModelInfo& model) override;
  at::Tensor initial_parameters() const override { return parameters_; }
  at::Tensor scoring_parameters(const at::Tensor& all) const override { return policy_->scoring_parameters(all); }
  bool reads_attention() const override { return policy_->reads_attention(); }
  bool reads_queries() const override { return policy_->reads_queries(); }
  bool awaits_question() const override { return policy_->awaits_question(); }
  Budget* budget() override { return policy_->budget(); }
  std::int64_t stride() const override { return policy_->stride(); }
  Normalizer* normalizer() override { return policy_->normalizer(); }
  std::unique_ptr<LayerPolicy> start(int layer, const at::Tensor& parameters) override {
    return policy_->start(layer, parameters);
  }

 private:
  std::filesystem::path file_;
  Value config_;
  UpdateSchedule schedule_;
  bool may_transfer_;
  std::optional<lm::ModelInfo> shape_;
  std::shared_ptr<Policy> policy_;
  at::Tensor parameters_;
};

}  // namespace ladon::memory
