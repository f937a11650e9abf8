#pragma once

#include <ladon/memory/deep_policy.h>

#include "plugins/memory/policy/budget.h"

namespace ladon::memory {

/// A selection that has a Budget. Its policy turns that into a limit for each layer and update.
class BudgetedSelection : public Selection {
 public:
  explicit BudgetedSelection(const Budget& budget) : budget_(budget) {}

  Budget& budget() { return budget_; }

  /// Keeps at most `limit` slots, which is from 1 to their number.
  virtual Result select_up_to(std::int64_t limit, const at::Tensor& scores, const at::Tensor& parameters) const = 0;

  /// Without a policy, the slots are taken to be all the tokens so far.
  Result select(const at::Tensor& scores, const at::Tensor& parameters) const final {
    return select_up_to(budget_.slots(scores.size(1)), scores, parameters);
  }

 private:
  Budget budget_;
};

}  // namespace ladon::memory
