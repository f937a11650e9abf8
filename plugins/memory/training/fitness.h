#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "plugins/memory/training/trials.h"

namespace ladon::memory {

/// Turns a member's outcomes into one number: the mean over the tasks of their mean scores. With reference scores,
/// each task's mean is first divided by the reference's on the same records, so that easy and hard tasks weigh alike.
class Fitness {
 public:
  Fitness() = default;
  /// The file is JSON, {"TASK": {"ROW": score}}, with scores from 0 to 1. Only the last part of TASK's path counts.
  explicit Fitness(const std::filesystem::path& reference_file);

  /// Throws Error unless each record has its reference score.
  void check_covers(const Batch& batch) const;
  double of(const Batch& batch, const Outcomes& outcomes) const;

 private:
  double reference_mean(const TaskBatch& part) const;

  std::optional<std::filesystem::path> file_;
  std::map<std::pair<std::string, std::string>, double> reference_;  // By task and row.
};

/// A checksum that changes with any prompt or answer, and with their order.
std::string digest_of(const Batch& batch);

}  // namespace ladon::memory
