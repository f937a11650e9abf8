#include <algorithm>
#include <cctype>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include <ladon/memory/evaluator.h>
#include <ladon/torch/device.h>

#include "plugins/memory/decoding.h"
#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

bool ends_first_line(std::string_view text) {
  return text.find('\n', text.find_first_not_of('\n')) != std::string_view::npos;
}

// What both evaluators share: the model, and the way from a record to its prompt's tokens.
class PromptEvaluator : public Evaluator {
 public:
  struct Options {
    std::shared_ptr<MemoryModel> model;
    std::shared_ptr<lm::Tokenizer> tokenizer;
    bool add_bos = true;
    std::int64_t max_length = 32768;
    std::int64_t max_new_tokens = 512;
    std::optional<at::Device> device;
  };

  explicit PromptEvaluator(Options options)
      : options_(std::move(options)), marks_(*options_.tokenizer, options_.model->info()) {
    if (options_.add_bos && !marks_.bos) {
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
  const lm::Tokens& eos() const { return marks_.eos; }
  std::int64_t limit_of(const Task& task) const { return std::min(task.max_new_tokens, options_.max_new_tokens); }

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
    if (options_.add_bos) tokens.insert(tokens.begin(), *marks_.bos);
    return tokens;
  }

 private:
  Options options_;
  TextMarks marks_;
  std::unordered_map<std::string, lm::Tokens> encoded_;
};

// Lets the model answer greedily, and scores the text.
class GenerationEvaluator final : public PromptEvaluator {
 public:
  using PromptEvaluator::PromptEvaluator;

  Outcome evaluate(const Task& task, const Record& record, Policy& policy, const at::Tensor& parameters) override {
    const auto rest_would_not_count = [&](const lm::Tokens& answer) {
      return task.first_line && ends_first_line(tokenizer().decode(answer));
    };
    const std::int64_t limit = limit_of(task);
    Sequence sequence(model(), policy, parameters);
    const lm::Tokens answer =
        decode_greedily(sequence, prompt_tokens(task.prompt(record), limit), eos(), limit, rest_would_not_count);
    return {task.score(tokenizer().decode(answer), record), sequence.usage()};
  }
};

// Scores the right answer's mean log-likelihood per token. Its exponential is reported, which runs from 0 to 1 like the
// other metrics, so that it can be divided by the full cache's.
class LikelihoodEvaluator final : public PromptEvaluator {
 public:
  using PromptEvaluator::PromptEvaluator;

  Outcome evaluate(const Task& task, const Record& record, Policy& policy, const at::Tensor& parameters) override {
    const std::int64_t limit = limit_of(task);
    const std::string text = task.prompt(record);
    const lm::Tokens prompt = prompt_tokens(text, limit);
    const bool needs_space = !text.empty() && std::isspace(static_cast<unsigned char>(text.back())) == 0;

    std::optional<Outcome> best;
    for (const std::string& answer : record.answers) {
      lm::Tokens tokens = tokenizer().encode(needs_space && !answer.starts_with(' ') ? " " + answer : answer);
      if (std::ssize(tokens) > limit) tokens.resize(static_cast<std::size_t>(limit));
      Sequence sequence(model(), policy, parameters);
      const double score = tokens.empty() ? 0 : std::exp(mean_log_likelihood(sequence, prompt, tokens));
      if (!best || score > best->score) best = {score, sequence.usage()};
    }
    return best.value_or(Outcome());
  }

 private:
  static double mean_log_likelihood(Sequence& sequence, std::span<const lm::Token> unread, const lm::Tokens& answer) {
    double sum = 0;
    for (const lm::Token& token : answer) {
      sum += sequence.read(unread).log_softmax(0)[token].item<double>();
      unread = {&token, 1};
    }
    return sum / static_cast<double>(answer.size());
  }
};

void describe(Fields& field, PromptEvaluator::Options& options) {
  field("model", options.model).help("The model with its policy").required();
  field("tokenizer", options.tokenizer).help("The model's tokenizer").required();
  field("add_bos_token", options.add_bos).help("Prompts begin with the BOS token");
  field("max_conditioning_length", options.max_length).help("Tokens for prompt and answer together").min(3);
  field("max_gen_tokens", options.max_new_tokens).help("Caps each task's own limit on the answer").min(1);
  field("device", options.device).help("If given, it must be the trainer's");
  field.only("full_context_gen", {true}, "the model always reads the whole prompt");
  for (const char* name : {"batch_size", "eval_max_batch_size", "memory_batch_size"}) {
    field.idle(name, "sequences run one at a time");
  }
  for (const char* name : {"evaluation_ctx_steps", "max_memory_length", "per_timestep_loglikelihood"}) {
    field.idle(name, "the task and the model's update_every decide how a prompt is read");
  }
  field.idle("force_clear_cache", "every sequence starts with an empty cache");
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
