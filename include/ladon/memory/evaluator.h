#pragma once

#include <ladon/memory/memory_model.h>
#include <ladon/memory/task.h>

namespace ladon::memory {

struct Outcome {
  double score = 0;  ///< Higher is better.
  CacheUsage cache;
};

/// Measures how well a model answers under a policy. The `namm` app builds one with the arguments `model`, a
/// MemoryModel, and `tokenizer`.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  virtual Policy& policy() const = 0;
  /// Loads the model. It must precede `evaluate`.
  virtual void load(at::Device device, at::ScalarType dtype) = 0;
  /// The outcome depends on nothing but the arguments and the policy's statistics.
  virtual Outcome evaluate(const Task& task, const Record& record, const at::Tensor& parameters) = 0;
};

}  // namespace ladon::memory
