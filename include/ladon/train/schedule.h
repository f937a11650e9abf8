#pragma once

#include <cstdint>

namespace ladon::train {

/// How the learning rate changes. A schedule depends only on the step, so it has no state to save.
class Schedule {
 public:
  virtual ~Schedule() = default;

  /// What the optimiser's rate is multiplied by after `done` of `total` steps.
  virtual double factor(std::int64_t done, std::int64_t total) const = 0;
};

}  // namespace ladon::train
