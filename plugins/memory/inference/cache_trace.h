#pragma once

#include <cstdint>
#include <vector>

#include <ladon/memory/memory_model.h>

namespace ladon::memory {

/// Which tokens a policy has kept of one sequence. An evicted token never returns, so one number says it all.
struct Evictions {
  /// How many tokens had been read at each update.
  std::vector<std::int64_t> updates;
  /// By layer, KV head and token, up to the last update: the last update that kept the token, from 1, or else 0.
  std::vector<std::vector<std::vector<std::int32_t>>> last_kept;
};

/// One prompt's way through a model under a policy.
struct CacheTrace {
  lm::Tokens prompt;
  lm::Tokens answer;
  CacheUsage usage;
  Evictions evictions;  ///< Its `updates` leave out any that followed the answer's last token.
};

/// Acts as another policy, which must outlive it, and notes what that keeps. It serves one sequence.
class EvictionRecorder final : public Policy {
 public:
  EvictionRecorder(Policy& policy, const lm::ModelInfo& model);

  const Evictions& evictions() const { return evictions_; }

  std::unique_ptr<LayerPolicy> start(int layer, const at::Tensor& parameters) override;
  bool reads_attention() const override { return policy_.reads_attention(); }
  bool reads_queries() const override { return policy_.reads_queries(); }
  bool awaits_question() const override { return policy_.awaits_question(); }

 private:
  class Layer;

  Policy& policy_;
  Evictions evictions_;
};

}  // namespace ladon::memory
