#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ladon::memory {

/// One question, with the fields of LongBench that scoring needs.
struct Record {
  std::size_t row = 0;  ///< Its number among its file's records, from 0.
  std::string input;
  std::string context;
  std::vector<std::string> answers;  ///< None for a plain text, which has no question either.
  std::vector<std::string> all_classes;
  std::string dataset;
};

enum class Metric : std::uint8_t {
  token_f1,
  rouge_l,
  classification,
  retrieval,
  count,
  code_similarity,
  substring,      ///< 1 if the prediction contains one of the answers.
  all_substrings  ///< The share of the answers that it contains.
};

/// How a task's questions are put and its answers are judged.
struct Task {
  std::string name;
  std::string prompt_template = "{context}\n\nQuestion: {input}\nAnswer:";
  Metric metric = Metric::token_f1;
  std::int64_t max_new_tokens = 32;
  bool first_line = true;      ///< Only a prediction's first line that is not empty counts.
  bool by_characters = false;  ///< Each Chinese character counts as a word, and Chinese punctuation as none.
  bool chat_template = true;   ///< The prompt is a user's message, if the evaluator has a chat template.

  std::string prompt(const Record& record) const;
  /// From 0 to 1, against the answer that suits the prediction best; `all_substrings` asks for every answer.
  double score(std::string_view prediction, const Record& record) const;
};

/// Some records of one task. The pointers are good while their sampler lives.
struct TaskBatch {
  const Task* task = nullptr;
  std::vector<const Record*> records;
};
using Batch = std::vector<TaskBatch>;

/// Evolution sees `train`, the best checkpoint is chosen on `validation`, and `test` is only reported.
enum class Split : std::uint8_t { train, validation, test };

class TaskSampler {
 public:
  /// Upper limits; without one, all are taken.
  struct Draw {
    std::optional<std::size_t> tasks;
    std::optional<std::size_t> records_per_task;
    std::uint64_t seed = 0;
    std::optional<std::size_t> contexts_per_task;  ///< The records are drawn from so many.
  };

  virtual ~TaskSampler() = default;

  /// Draws at least one record of each task, without replacement; a split may have no task. Equal arguments give equal
  /// batches, on every rank.
  virtual Batch draw(Split split, const Draw& draw) const = 0;
};

}  // namespace ladon::memory
