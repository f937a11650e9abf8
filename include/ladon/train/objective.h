#pragma once

#include <string>
#include <vector>

#include <ladon/train/data.h>

namespace ladon::train {

/// What training minimises. It reports sums, which the trainer divides by the count of the whole batch. So the result
/// does not depend on how a batch is split, even when its examples differ in length.
class Objective {
 public:
  /// Each is a scalar.
  struct Sums {
    at::Tensor loss;
    at::Tensor count;                    ///< The number of targets.
    std::vector<at::Tensor> statistics;  ///< In the order of their names.
  };

  virtual ~Objective() = default;

  /// Throws Error if this kind of data does not suit.
  virtual void check(const DataInfo& data) const = 0;
  /// The names of what is reported beside the loss.
  virtual std::vector<std::string> statistics() const { return {}; }
  /// `outputs` are the last layer's, in float32.
  virtual Sums score(const at::Tensor& outputs, const at::Tensor& targets) const = 0;
};

}  // namespace ladon::train
