#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include <ladon/memory/task.h>

namespace ladon::memory {

/// A sampler over records that it holds in memory.
class TaskPool : public TaskSampler {
 public:
  Batch draw(Split split, const Draw& draw) const override;

 protected:
  /// Keeps the records for as long as the pool lives. Throws Error, which names `source`, for a record that the task's
  /// metric cannot score.
  TaskBatch hold(Task task, std::vector<Record> records, const std::string& source);
  void add(Split split, TaskBatch part);

  /// Splits the records in two. The second part has about `share` of the contexts, and each part has at least one.
  /// Questions on one context are not independent, so they all go to the same part. Throws Error if that leaves a part
  /// with far more or fewer records than its share.
  static std::pair<TaskBatch, TaskBatch> hold_out(const TaskBatch& all, double share, std::uint64_t seed,
                                                  const std::string& source);

 private:
  // The batches point into these, whose elements a deque never moves.
  std::deque<Task> tasks_;
  std::deque<std::vector<Record>> records_;
  std::vector<std::pair<Split, TaskBatch>> parts_;
};

}  // namespace ladon::memory
