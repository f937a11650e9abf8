#include "plugins/memory/training/answers.h"

#include <nlohmann/json.hpp>

namespace ladon::memory {

std::string answer_lines(const std::string& policy, const Batch& batch, const TestResult& result) {
  std::string lines;
  for (std::size_t task = 0; task < batch.size(); ++task) {
    for (std::size_t i = 0; i < batch[task].records.size(); ++i) {
      const Record& record = *batch[task].records[i];
      const Outcome& outcome = result.outcomes[task][i];
      nlohmann::ordered_json line = {{"policy", policy},
                                     {"task", batch[task].task->name},
                                     {"row", record.row},
                                     {"input", record.input},
                                     {"answers", record.answers}};
      if (const std::optional<std::string>& written = result.predictions[task][i]) line["prediction"] = *written;
      line["score"] = outcome.score;
      line["cache_size_answer"] = cache_metrics({Outcomes{{outcome}}}).at("cache_size_answer");
      line["tokens"] = outcome.cache.tokens;
      lines += line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
    }
  }
  return lines;
}

}  // namespace ladon::memory
