#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include <ladon/memory/evaluator.h>
#include <ladon/torch/device.h>

#include "plugins/memory/targets.h"

namespace ladon::memory {
namespace {

bool ends_first_line(std::string_view text) {
  return text.find('\n', text.find_first_not_of('\n')) != std::string_view::npos;
}

// Lets the model answer greedily, and scores the text.
class GenerationEvaluator final : public Evaluator {
 public:
  struct Options {
    std::shared_ptr<MemoryModel> model;
    std::shared_ptr<lm::Tokenizer> tokenizer;
    bool add_bos = true;
    std::int64_t max_length = 32768;
    std::int64_t max_new_tokens = 512;
    std::optional<at::Device> device;
  };

  explicit GenerationEvaluator(Options options) : options_(std::move(options)), eos_(options_.model->info().eos) {
    if (const auto eos = options_.tokenizer->eos()) eos_.push_back(*eos);
    if (!options_.add_bos) return;
    bos_ = options_.tokenizer->bos() ? options_.tokenizer->bos() : options_.model->info().bos;
    if (!bos_) throw ArgumentError("add_bos_token", "neither the tokenizer nor the model names a BOS token");
  }

  Policy& policy() const override { return options_.model->policy(); }

  void load(at::Device device, at::ScalarType dtype) override {
    if (options_.device && *options_.device != device) {
      throw ConfigError(
          fmt::format("the evaluator's device is {}, but the trainer's is {}", options_.device->str(), device.str()));
    }
    options_.model->load(device, dtype);
  }

  Outcome evaluate(const Task& task, const Record& record, const at::Tensor& parameters) override {
    const std::int64_t limit = std::min(task.max_new_tokens, options_.max_new_tokens);
    Sequence sequence(*options_.model, parameters);
    at::Tensor logits = sequence.read(prompt_tokens(task.prompt(record), limit));

    lm::Tokens answer;
    while (true) {
      const auto token = logits.argmax().item<lm::Token>();
      if (std::ranges::count(eos_, token) > 0) break;
      answer.push_back(token);
      if (std::ssize(answer) == limit) break;
      if (task.first_line && ends_first_line(options_.tokenizer->decode(answer))) break;  // The rest would not count.
      logits = sequence.read({&token, 1});
    }
    return {task.score(options_.tokenizer->decode(answer), record), sequence.usage()};
  }

 private:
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
    if (bos_) tokens.insert(tokens.begin(), *bos_);
    return tokens;
  }

  Options options_;
  std::optional<lm::Token> bos_;
  lm::Tokens eos_;
  std::unordered_map<std::string, lm::Tokens> encoded_;
};

void describe(Fields& field, GenerationEvaluator::Options& options) {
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
    field.idle(name, "generation does not use it");
  }
  field.idle("force_clear_cache", "every sequence starts with an empty cache");
  field.idle("log_misc", "the cache sizes are always reported");
}

}  // namespace

void add_generation_evaluator(Registry& registry) {
  registry.add<Evaluator, GenerationEvaluator>("ladon.memory.GenerationEvaluator")
      .alias("memory_evaluator.MemoryHFEvaluator")
      .help("Scores the answers that the model generates");
}

}  // namespace ladon::memory
