#pragma once

#include <memory>
#include <vector>

#include <ladon/memory/policy.h>

namespace ladon::memory {

/// Several policies as the members of one population, so that what precedes their first update is read once for all.
/// A member's one parameter is the index of its policy, which runs with its own initial parameters.
///
/// The policies must be admitted by the model, have the same schedule, and be able to fork. Only a sequence that was
/// started, and not forked, can be forked for another member.
class Panel final : public Policy {
 public:
  explicit Panel(std::vector<Policy*> policies) : policies_(std::move(policies)) {}

  /// A row for each policy.
  at::Tensor members() const;

  std::unique_ptr<LayerPolicy> start(int layer, const at::Tensor& parameters) override;
  bool reads_attention() const override;
  bool reads_queries() const override;
  bool awaits_question() const override { return policies_.front()->awaits_question(); }

 private:
  std::vector<Policy*> policies_;
};

}  // namespace ladon::memory
