// The evaluator that lets the model write its answer.

#include <algorithm>

#include <fmt/format.h>

#include "plugins/memory/inference/prompt_evaluator.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

bool ends_first_line(std::string_view text) {
  return text.find('\n', text.find_first_not_of('\n')) != std::string_view::npos;
}

// Lets the model answer greedily, and scores the text.
class GenerationEvaluator final : public PromptEvaluator {
 public:
  using PromptEvaluator::PromptEvaluator;

  std::vector<Outcome> evaluate(const TaskBatch& batch, Policy& policy, const at::Tensor& members) override {
    const Task& task = *batch.task;
    Prompts prompts;
    for (const Record* record : batch.records) {
      check_limit(task, *record);
      add_prompt(prompts, task, *record, policy, limit_of(task));
    }
    const auto rest_would_not_count = [&](const lm::Tokens& answer) {
      return task.first_line && ends_first_line(tokenizer().decode(answer));
    };
    std::vector<Outcome> outcomes;
    for (const auto& [answer, cache] :
         decode_greedily(texts(policy, members, prompts, limit_of(task)), eos(), rest_would_not_count)) {
      const Record& record = *batch.records[outcomes.size() % batch.records.size()];
      outcomes.push_back({task.score(tokenizer().decode(answer), record), cache});
    }
    return outcomes;
  }

 private:
  void check_limit(const Task& task, const Record& record) {
    const auto fits = [&](const std::string& answer) {
      return std::ssize(encode_answer(task, record, answer)) <= limit_of(task);
    };
    if (std::ranges::any_of(right_answers(task, record), fits)) return;
    warn_once(fmt::format("Some right answers of '{}' are longer than the {} tokens that the model may write",
                          task.name, limit_of(task)));
  }
};

}  // namespace

void add_evaluators(Registry& registry) {
  registry.add<Evaluator, GenerationEvaluator>("ladon.memory.GenerationEvaluator")
      .alias("memory_evaluator.MemoryHFEvaluator")
      .help("Scores the answers that the model generates");
}

}  // namespace ladon::memory
