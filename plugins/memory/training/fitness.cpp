#include "plugins/memory/training/fitness.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/job.h>

#include "plugins/digest/digest.h"

namespace ladon::memory {
namespace {

// On a small batch the reference may score nothing, and dividing by that would drown the other tasks.
constexpr double least_reference = 0.01;

}  // namespace

Fitness::Fitness(const std::filesystem::path& reference_file) : file_(reference_file) {
  declare_data(reference_file);
  for (const auto& [task, rows] : Config(load(reference_file)).items()) {
    const std::string name = (std::filesystem::path(task) / "").parent_path().filename();
    for (const auto& [row, node] : rows.items()) {
      const auto score = node.as<double>();
      if (score < 0 || score > 1) throw node.error(fmt::format("expected a score from 0 to 1, found {}", score));
      reference_[{name, row}] = score;
    }
  }
}

void Fitness::check_covers(const Batch& batch) const {
  for (const TaskBatch& part : batch) reference_mean(part);
}

double Fitness::of(const Batch& batch, const Outcomes& outcomes) const {
  double sum = 0;
  for (std::size_t i = 0; i < batch.size(); ++i) sum += mean_score(outcomes[i]) / reference_mean(batch[i]);
  return sum / static_cast<double>(batch.size());
}

double Fitness::reference_mean(const TaskBatch& part) const {
  if (!file_) return 1;
  double sum = 0;
  for (const Record* record : part.records) {
    const auto found = reference_.find({part.task->name, std::to_string(record->row)});
    if (found == reference_.end()) {
      throw Error(Diagnostic{
          .message = fmt::format("{} has no score for row {} of '{}'", file_->string(), record->row, part.task->name),
          .notes = {"reference scores belong to one model and one train.jsonl"}});
    }
    sum += found->second;
  }
  return std::max(sum / static_cast<double>(part.records.size()), least_reference);
}

std::string digest_of(const Batch& batch) {
  std::string digests;
  for (const TaskBatch& part : batch) {
    for (const Record* record : part.records) {
      digests += sha256(part.task->prompt(*record));
      for (const std::string& answer : record->answers) digests += sha256(answer);
    }
  }
  return sha256(digests);
}

}  // namespace ladon::memory
