#pragma once

#include <map>
#include <string>
#include <vector>

#include <ladon/memory/memory_model.h>
#include <ladon/memory/task.h>

namespace ladon::memory {

struct Outcome {
  double score = 0;  ///< From 0 to 1; higher is better.
  CacheUsage cache;
};

struct Answered {
  std::vector<Outcome> outcomes;
  std::vector<std::string> predictions;  ///< What the model wrote, for each outcome. Empty if it writes nothing.
};

/// Measures how well a model answers under a policy. The `namm` app builds one with the arguments `model`, a
/// MemoryModel, and `tokenizer`.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  virtual const MemoryModel& model() const = 0;
  /// Loads the model. It must precede `evaluate`.
  virtual void load(at::Device device, at::ScalarType dtype) = 0;
  /// The outcome of each row of `members` on each record, by member and then by record. The records share their
  /// context. `policy` is the model's own or one that it has admitted. The result depends on nothing but the arguments.
  virtual std::vector<Outcome> evaluate(const TaskBatch& records, Policy& policy, const at::Tensor& members) = 0;
  /// What else these outcomes say, such as their perplexity. The test reports it beside their mean score.
  virtual std::map<std::string, double> figures(std::span<const Outcome> /*outcomes*/) const { return {}; }
  /// `evaluate` with the model's answers. The test calls this, and saves them.
  virtual Answered answer(const TaskBatch& records, Policy& policy, const at::Tensor& members) {
    return {evaluate(records, policy, members), {}};
  }
};

}  // namespace ladon::memory
