#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include <ladon/error.h>
#include <ladon/memory/task.h>

namespace ladon::memory {

/// What is wrong with the splits of a shipped sampler. Only the app knows whether its run has already begun with them.
std::vector<Diagnostic> split_faults(const TaskSampler& sampler);

/// A sampler over records that it holds in memory.
class TaskPool : public TaskSampler {
 public:
  Batch draw(Split split, const Draw& draw) const override;
  const std::vector<Diagnostic>& split_faults() const { return split_faults_; }

 protected:
  /// Keeps the records for as long as the pool lives. Throws Error, which names `source`, for a record that the task's
  /// metric cannot score.
  TaskBatch hold(Task task, std::vector<Record> records, const std::string& source);
  void add(Split split, TaskBatch part);

  /// Splits the records in two. The second part has about `share` of the contexts, and each part has at least one.
  /// Questions on one context are not independent, so they all go to the same part. A part with far more or fewer
  /// records than its share is one of the split_faults.
  std::pair<TaskBatch, TaskBatch> hold_out(const TaskBatch& all, double share, std::uint64_t seed,
                                           const std::string& source);

 private:
  // The batches point into these, whose elements a deque never moves.
  std::deque<Task> tasks_;
  std::deque<std::vector<Record>> records_;
  std::vector<std::pair<Split, TaskBatch>> parts_;
  std::vector<Diagnostic> split_faults_;
};

}  // namespace ladon::memory
