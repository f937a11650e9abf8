#pragma once

#include <functional>
#include <set>
#include <string>
#include <unordered_map>

#include <ladon/fields.h>
#include <ladon/memory/evaluator.h>

#include "plugins/memory/inference/cache_trace.h"
#include "plugins/memory/inference/decoding.h"
#include "plugins/memory/tasks/prompts.h"

namespace ladon::memory {

/// Prompts as tokens, each with the place where the policy runs, as Continuations::part_ends has it.
struct Prompts {
  std::vector<lm::Tokens> tokens;
  std::vector<std::int64_t> part_ends;
};

/// What the evaluators share: the model, and the making of prompts.
class PromptEvaluator : public Evaluator {
 public:
  struct Options {
    std::shared_ptr<MemoryModel> model;
    std::shared_ptr<lm::Tokenizer> tokenizer;
    PromptOptions prompts;
    std::int64_t max_length = 32768;
    std::int64_t max_new_tokens = 512;
    std::int64_t tokens_together = 32768;
    std::optional<at::Device> device;
  };

  explicit PromptEvaluator(Options options);

  const MemoryModel& model() const override { return *options_.model; }
  void load(at::Device device, at::ScalarType dtype) override;
  const lm::Tokenizer& tokenizer() const { return *options_.tokenizer; }

  /// Lets the model answer one record greedily under its own policy, and notes what that keeps. `on_token` gets each
  /// token as it is written.
  CacheTrace trace(const Task& task, const Record& record, const at::Tensor& parameters,
                   const std::function<void(lm::Token)>& on_token = nullptr);

 protected:
  const lm::Tokens& eos() const { return builder_.stop_tokens(); }
  std::int64_t limit_of(const Task& task) const { return std::min(task.max_new_tokens, options_.max_new_tokens); }
  /// Whether nothing that follows this much of an answer would count.
  bool is_complete(const Task& task, const lm::Tokens& tokens) const;

  Continuations texts(Policy& policy, const at::Tensor& members, const Prompts& prompts,
                      std::int64_t most_new_tokens) const {
    return {model(), policy, members, prompts.tokens, most_new_tokens, options_.tokens_together, prompts.part_ends};
  }

  /// Adds the record's prompt, with room for an answer of `answer_tokens`.
  void add_prompt(Prompts& prompts, const Task& task, const Record& record, const Policy& policy,
                  std::int64_t answer_tokens);
  /// Adds a plain text, of which the last `after_update` tokens are read after the policy has run.
  void add_text(Prompts& prompts, const Task& task, lm::Tokens tokens, std::int64_t after_update,
                std::int64_t answer_tokens);
  /// The tokens with which the model would give `answer` after the record's prompt.
  lm::Tokens encode_answer(const Task& task, const Record& record, const std::string& answer) const;
  /// The tokens of a text alone. The reference is good while the evaluator lives.
  const lm::Tokens& encode_text(const std::string& text);

  /// Each whole answer that would be right. Throws Error for a record that is a plain text.
  static std::vector<std::string> right_answers(const Task& task, const Record& record);
  void warn_once(const std::string& message);

 private:
  /// How many of the prompt's tokens follow the end of `part`.
  std::int64_t tokens_after(PromptPart part, const Task& task, const Record& record, const lm::Tokens& prompt);
  void add_cut_to_fit(Prompts& prompts, const Task& task, Prompt prompt, std::int64_t after_update,
                      std::int64_t answer_tokens);

  Options options_;
  PromptBuilder builder_;
  std::unordered_map<std::string, lm::Tokens> encoded_;
  std::set<std::string> warnings_;
};

void describe(Fields& field, PromptEvaluator::Options& options);

}  // namespace ladon::memory
