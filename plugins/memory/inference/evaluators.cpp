#include <algorithm>
#include <cctype>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include <ladon/memory/evaluator.h>
#include <ladon/torch/device.h>

#include "plugins/memory/inference/decoding.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

bool ends_first_line(std::string_view text) {
  return text.find('\n', text.find_first_not_of('\n')) != std::string_view::npos;
}

// What both evaluators share: the model, and the tokenizing of prompts.
class PromptEvaluator : public Evaluator {
 public:
  struct Options {
    std::shared_ptr<MemoryModel> model;
    std::shared_ptr<lm::Tokenizer> tokenizer;
    bool add_bos = true;
    std::int64_t max_length = 32768;
    std::int64_t max_new_tokens = 512;
    std::int64_t tokens_together = 32768;
    std::optional<at::Device> device;
  };

  explicit PromptEvaluator(Options options)
      : options_(std::move(options)), special_(*options_.tokenizer, options_.model->info()) {
    if (options_.add_bos && !special_.bos) {
      throw ArgumentError("add_bos_token", "neither the tokenizer nor the model names a BOS token");
    }
  }

  const MemoryModel& model() const override { return *options_.model; }

  void load(at::Device device, at::ScalarType dtype) override {
    if (options_.device && *options_.device != device) {
      throw ConfigError(
          fmt::format("the evaluator's device is {}, but the trainer's is {}", options_.device->str(), device.str()));
    }
    options_.model->load(device, dtype);
  }

 protected:
  const lm::Tokenizer& tokenizer() const { return *options_.tokenizer; }
  const lm::Tokens& eos() const { return special_.eos; }
  std::int64_t limit_of(const Task& task) const { return std::min(task.max_new_tokens, options_.max_new_tokens); }

  Continuations texts(Policy& policy, const at::Tensor& members, std::span<const lm::Tokens> prompts,
                      std::int64_t most_new_tokens) const {
    return {model(), policy, members, prompts, most_new_tokens, options_.tokens_together};
  }

  // A prompt that is too long loses its middle, since instructions and questions stand at its ends.
  lm::Tokens prompt_tokens(const std::string& prompt, std::int64_t answer_limit) {
    const std::int64_t room = options_.max_length - answer_limit;
    if (room < 2) {
      throw ConfigError(fmt::format("max_conditioning_length is {}, which leaves no room beside an answer of {} tokens",
                                    options_.max_length, answer_limit));
    }
    auto known = encoded_.find(prompt);
    if (known == encoded_.end()) known = encoded_.emplace(prompt, options_.tokenizer->encode(prompt)).first;

    lm::Tokens tokens = known->second;
    if (std::ssize(tokens) > room) tokens.erase(tokens.begin() + room / 2, tokens.end() - room / 2);
    if (options_.add_bos) tokens.insert(tokens.begin(), *special_.bos);
    return tokens;
  }

 private:
  Options options_;
  SpecialTokens special_;
  std::unordered_map<std::string, lm::Tokens> encoded_;
};

// Lets the model answer greedily, and scores the text.
class GenerationEvaluator final : public PromptEvaluator {
 public:
  using PromptEvaluator::PromptEvaluator;

  std::vector<Outcome> evaluate(const TaskBatch& batch, Policy& policy, const at::Tensor& members) override {
    const Task& task = *batch.task;
    std::vector<lm::Tokens> prompts;
    for (const Record* record : batch.records) prompts.push_back(prompt_tokens(task.prompt(*record), limit_of(task)));
    const auto rest_would_not_count = [&](const lm::Tokens& answer) {
      return task.first_line && ends_first_line(tokenizer().decode(answer));
    };
    std::vector<Outcome> outcomes;
    for (const auto& [answer, cache] :
         decode_greedily(texts(policy, members, prompts, limit_of(task)), eos(), rest_would_not_count)) {
      const Record& record = *batch.records[outcomes.size() % prompts.size()];
      outcomes.push_back({task.score(tokenizer().decode(answer), record), cache});
    }
    return outcomes;
  }
};

// Scores the right answer's mean log-likelihood per token. Its exponential is reported, which runs from 0 to 1 like the
// other metrics, so that it can be divided by the full cache's.
class LikelihoodEvaluator final : public PromptEvaluator {
 public:
  using PromptEvaluator::PromptEvaluator;

  std::vector<Outcome> evaluate(const TaskBatch& batch, Policy& policy, const at::Tensor& members) override {
    const Answers answers = answers_of(batch);
    const Continuations all = texts(policy, members, answers.prompts, answers.longest);
    std::vector<std::size_t> counts(all.size());
    std::vector<double> sums(all.size());
    const std::vector<CacheUsage> usage = continue_texts(all, [&](std::size_t text, const at::Tensor& logits) {
      const lm::Tokens& answer = answers.tokens[text % answers.tokens.size()];
      const lm::Token token = answer[counts[text]++];
      sums[text] += logits.log_softmax(0)[token].item<double>();
      return counts[text] < answer.size() ? std::optional(token) : std::nullopt;
    });

    std::vector<Outcome> outcomes(static_cast<std::size_t>(members.size(0)) * batch.records.size());
    for (std::size_t text = 0; text < all.size(); ++text) {
      const std::size_t member = text / answers.tokens.size();
      Outcome& best = outcomes[member * batch.records.size() + answers.records[text % answers.tokens.size()]];
      const double score = std::exp(sums[text] / static_cast<double>(counts[text]));
      if (best.cache.tokens == 0 || score > best.score) best = {score, usage[text]};
    }
    return outcomes;
  }

 private:
  // Every answer that has tokens, each with its prompt and the index of its record.
  struct Answers {
    std::vector<lm::Tokens> tokens;
    std::vector<lm::Tokens> prompts;
    std::vector<std::size_t> records;
    std::int64_t longest = 1;
  };

  Answers answers_of(const TaskBatch& batch) {
    const std::int64_t limit = limit_of(*batch.task);
    Answers answers;
    for (std::size_t record = 0; record < batch.records.size(); ++record) {
      const std::string prompt = batch.task->prompt(*batch.records[record]);
      const bool needs_space = !prompt.empty() && std::isspace(static_cast<unsigned char>(prompt.back())) == 0;
      for (const std::string& answer : batch.records[record]->answers) {
        if (answer.empty()) continue;
        lm::Tokens tokens = tokenizer().encode(needs_space && !answer.starts_with(' ') ? " " + answer : answer);
        if (tokens.empty()) continue;
        if (std::ssize(tokens) > limit) tokens.resize(static_cast<std::size_t>(limit));
        answers.longest = std::max(answers.longest, std::ssize(tokens));
        answers.tokens.push_back(std::move(tokens));
        answers.prompts.push_back(prompt_tokens(prompt, limit));
        answers.records.push_back(record);
      }
      if (!answers.records.empty() && answers.records.back() == record) continue;
      throw Error(fmt::format("record {} of '{}' has only empty answers, which have no likelihood",
                              batch.records[record]->row + 1, batch.task->name));
    }
    return answers;
  }
};

void describe(Fields& field, PromptEvaluator::Options& options) {
  field("model", options.model).help("The model with its policy").required();
  field("tokenizer", options.tokenizer).help("The model's tokenizer").required();
  field("add_bos_token", options.add_bos).help("Prompts begin with the BOS token");
  field("max_conditioning_length", options.max_length).help("Tokens for prompt and answer together").min(3);
  field("max_gen_tokens", options.max_new_tokens).help("Caps each task's own limit on the answer").min(1);
  field("tokens_together", options.tokens_together)
      .help("Sequences share passes while they have no more tokens in all; it bounds the memory")
      .min(1);
  field("device", options.device).help("If given, it must be the trainer's");
  field.only("full_context_gen", {true}, "the model always reads the whole prompt");
  for (const char* name : {"batch_size", "eval_max_batch_size", "memory_batch_size"}) {
    field.idle(name, "tokens_together decides how many sequences run at once");
  }
  for (const char* name : {"evaluation_ctx_steps", "max_memory_length", "per_timestep_loglikelihood"}) {
    field.idle(name, "the task and the model's update_every decide how a prompt is read");
  }
  field.idle("force_clear_cache", "no sequence inherits another's cache");
  field.idle("log_misc", "the cache sizes are always reported");
}

}  // namespace

void add_evaluators(Registry& registry) {
  registry.add<Evaluator, GenerationEvaluator>("ladon.memory.GenerationEvaluator")
      .alias("memory_evaluator.MemoryHFEvaluator")
      .help("Scores the answers that the model generates");
  registry.add<Evaluator, LikelihoodEvaluator>("ladon.memory.LikelihoodEvaluator")
      .help("Scores how likely the model finds the right answer, which is a smooth signal");
}

}  // namespace ladon::memory
