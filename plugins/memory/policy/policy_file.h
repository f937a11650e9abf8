#pragma once

// A trained policy as one safetensors file: its parameters, its statistics, and the config that builds it.

#include <filesystem>
#include <memory>
#include <optional>

#include <ladon/memory/memory_model.h>
#include <ladon/object.h>

namespace ladon::memory {

/// Writes the policy of `model` atomically. `config` is the resolved node that builds the policy.
void save_policy(const std::filesystem::path& file, const Value& config, const MemoryModel& model,
                 const at::Tensor& parameters);

/// A policy that is read from its file. Its initial parameters are the trained ones. It fits any model, unless it has
/// parameters per layer or per head.
class SavedPolicy final : public Policy {
 public:
  static constexpr int format_version = 1;

  /// Throws Error if the file holds no policy, or if a newer ladon wrote it.
  SavedPolicy(const std::filesystem::path& file, Builder& builder);

  const Value& config() const { return config_; }
  /// The number of tokens between updates that the policy was trained with.
  std::optional<std::int64_t> update_every() const { return update_every_; }

  void fit(const lm::ModelInfo& model) override;
  at::Tensor initial_parameters() const override { return parameters_; }
  at::Tensor scoring_parameters(const at::Tensor& all) const override { return policy_->scoring_parameters(all); }
  bool reads_attention() const override { return policy_->reads_attention(); }
  std::int64_t stride() const override { return policy_->stride(); }
  Normalizer* normalizer() override { return policy_->normalizer(); }
  std::unique_ptr<LayerPolicy> start(int layer, const at::Tensor& parameters) override {
    return policy_->start(layer, parameters);
  }

 private:
  std::filesystem::path file_;
  Value config_;
  std::optional<std::int64_t> update_every_;
  std::shared_ptr<Policy> policy_;
  at::Tensor parameters_;
};

}  // namespace ladon::memory
