// The evaluator that lets the model write its answer.

#include <algorithm>

#include <fmt/format.h>

#include "plugins/memory/inference/prompt_evaluator.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

// Lets the model answer greedily, and scores the text.
class GenerationEvaluator final : public PromptEvaluator {
 public:
  using PromptEvaluator::PromptEvaluator;

  std::vector<Outcome> evaluate(const TaskBatch& batch, Policy& policy, const at::Tensor& members) override {
    return answer(batch, policy, members).outcomes;
  }

  Result answer(const TaskBatch& batch, Policy& policy, const at::Tensor& members) override {
    const Task& task = *batch.task;
    Prompts prompts;
    for (const Record* record : batch.records) {
      check_limit(task, *record);
      add_prompt(prompts, task, *record, policy, limit_of(task));
    }
    const auto is_over = [&](const lm::Tokens& tokens) { return is_complete(task, tokens); };
    Result all;
    for (const auto& [tokens, cache] :
         decode_greedily(texts(policy, members, prompts, limit_of(task)), eos(), is_over)) {
      const Record& record = *batch.records[all.outcomes.size() % batch.records.size()];
      all.predictions.push_back(tokenizer().decode(tokens));
      all.outcomes.push_back({task.score(all.predictions.back(), record), cache});
    }
    return all;
  }

 private:
  void check_limit(const Task& task, const Record& record) {
    const auto fits = [&](const std::string& right) {
      return std::ssize(encode_answer(task, record, right)) <= limit_of(task);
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
