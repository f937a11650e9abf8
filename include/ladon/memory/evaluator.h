#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <ladon/memory/memory_model.h>
#include <ladon/memory/task.h>

namespace ladon::memory {

struct Outcome {
  double score = 0;  ///< From 0 to 1; higher is better.
  CacheUsage cache;
};

/// Measures how well a model answers under a policy. The `namm` app builds one with the arguments `model`, a
/// MemoryModel, and `tokenizer`.
class Evaluator {
 public:
  struct Result {
    std::vector<Outcome> outcomes;
    std::vector<std::string> predictions;  ///< What the model wrote, for each outcome. Empty if it writes nothing.
  };

  virtual ~Evaluator() = default;

  virtual const MemoryModel& model() const = 0;
  /// Loads the model. It must precede `evaluate`.
  virtual void load(at::Device device, at::ScalarType dtype) = 0;
  /// The outcome of each row of `members` on each record, by member and then by record. The records share their
  /// context. `policy` is the model's own or one that it has admitted. The result depends on nothing but the arguments.
  virtual std::vector<Outcome> evaluate(const TaskBatch& records, Policy& policy, const at::Tensor& members) = 0;
  /// Further metrics of these outcomes, such as their perplexity. The test reports them beside the mean score.
  virtual std::map<std::string, double> metrics(std::span<const Outcome> /*outcomes*/) const { return {}; }
  /// As `evaluate`, with the model's answers. The test calls this function, and saves the answers.
  virtual Result answer(const TaskBatch& records, Policy& policy, const at::Tensor& members) {
    return {evaluate(records, policy, members), {}};
  }
};

}  // namespace ladon::memory
