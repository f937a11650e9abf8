#include "plugins/memory/inference/cache_trace.h"

#include <utility>

#include "plugins/memory/policy/slots.h"

namespace ladon::memory {

class EvictionRecorder::Layer final : public LayerPolicy {
 public:
  Layer(std::unique_ptr<LayerPolicy> policy, Evictions& evictions, int layer)
      : policy_(std::move(policy)), evictions_(evictions), layer_(static_cast<std::size_t>(layer)) {}

  void read(std::span<const lm::Token> tokens) override { policy_->read(tokens); }
  void observe(const at::Tensor& attention) override { policy_->observe(attention); }
  void observe_queries(const at::Tensor& queries) override { policy_->observe_queries(queries); }
  std::optional<double> passing() const override { return policy_->passing(); }

  // The layers are updated in order, so the first one begins each update.
  at::Tensor select(const lm::LayerCache& cache) override {
    if (layer_ == 0) evictions_.updates.push_back(tokens_read(cache.positions()));
    return policy_->select(cache);
  }

  void revise(lm::LayerCache& cache) override {
    const at::Tensor on_cpu = cache.positions().cpu();
    const auto positions = on_cpu.accessor<std::int64_t, 2>();
    for (std::int64_t head = 0; head < positions.size(0); ++head) {
      std::vector<std::int32_t>& last_kept = evictions_.last_kept[layer_].at(static_cast<std::size_t>(head));
      last_kept.resize(static_cast<std::size_t>(evictions_.updates.back()));
      for (std::int64_t slot = 0; slot < positions.size(1); ++slot) {
        last_kept.at(static_cast<std::size_t>(positions[head][slot])) =
            static_cast<std::int32_t>(evictions_.updates.size());
      }
    }
    policy_->revise(cache);
  }

 private:
  std::unique_ptr<LayerPolicy> policy_;
  Evictions& evictions_;
  std::size_t layer_;
};

EvictionRecorder::EvictionRecorder(Policy& policy, const lm::ModelInfo& model) : policy_(policy) {
  evictions_.last_kept.resize(static_cast<std::size_t>(model.layers));
  for (auto& heads : evictions_.last_kept) heads.resize(static_cast<std::size_t>(model.kv_heads));
}

std::unique_ptr<LayerPolicy> EvictionRecorder::start(int layer, const at::Tensor& parameters) {
  return std::make_unique<Layer>(policy_.start(layer, parameters), evictions_, layer);
}

}  // namespace ladon::memory
