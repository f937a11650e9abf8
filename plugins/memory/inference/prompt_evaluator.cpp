#include "plugins/memory/inference/prompt_evaluator.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/log.h>
#include <ladon/torch/device.h>

#include "core/text/text.h"

namespace ladon::memory {
namespace {

// Where the last `field` of a template ends, or 0 if it has none.
std::size_t end_of_field(std::string_view prompt_template, std::string_view field) {
  const std::size_t start = prompt_template.rfind(field);
  return start == std::string_view::npos ? 0 : start + field.size();
}

}  // namespace

PromptEvaluator::PromptEvaluator(Options options)
    : options_(std::move(options)), builder_(options_.tokenizer, options_.model->info(), options_.prompts) {}

void PromptEvaluator::load(at::Device device, at::ScalarType dtype) {
  if (options_.device && *options_.device != device) {
    throw ConfigError(
        fmt::format("the evaluator's device is {}, but the trainer's is {}", options_.device->str(), device.str()));
  }
  options_.model->load(device, dtype);
}

CacheTrace PromptEvaluator::trace(const Task& task, const Record& record, const at::Tensor& parameters,
                                  const std::function<void(lm::Token)>& on_token) {
  EvictionRecorder recorder(model().policy(), model().info());
  Prompts prompts;
  add_prompt(prompts, task, record, recorder, limit_of(task));
  const auto pass_on = [&](const lm::Tokens& tokens) {
    if (on_token) on_token(tokens.back());
    return is_complete(task, tokens);
  };
  const Decoded written =
      decode_greedily(texts(recorder, parameters.unsqueeze(0), prompts, limit_of(task)), eos(), pass_on).front();
  CacheTrace result{prompts.tokens.front(), written.tokens, written.cache, recorder.evictions()};
  result.evictions.updates.resize(static_cast<std::size_t>(written.cache.updates));
  return result;
}

bool PromptEvaluator::is_complete(const Task& task, const lm::Tokens& tokens) const {
  if (!task.first_line) return false;
  const std::string text = tokenizer().decode(tokens);
  return text.find('\n', text.find_first_not_of('\n')) != std::string::npos;
}

void PromptEvaluator::add_prompt(Prompts& prompts, const Task& task, const Record& record, const Policy& policy,
                                 std::int64_t answer_tokens) {
  Prompt prompt = builder_.prompt(task, task.prompt(record));
  const std::optional<PromptPart> part = model().schedule(policy).after;
  const std::int64_t after_update = part ? tokens_after(*part, task, record, prompt.tokens) : 0;
  add_cut_to_fit(prompts, task, std::move(prompt), after_update, answer_tokens);
}

void PromptEvaluator::add_text(Prompts& prompts, const Task& task, lm::Tokens tokens, std::int64_t after_update,
                               std::int64_t answer_tokens) {
  add_cut_to_fit(prompts, task, builder_.plain(std::move(tokens)), after_update, answer_tokens);
}

// The prompt is tokenized whole, so that every schedule reads the same tokens. A token that straddles the part's end
// goes with what follows, as does the end of a chat template.
std::int64_t PromptEvaluator::tokens_after(PromptPart part, const Task& task, const Record& record,
                                           const lm::Tokens& prompt) {
  const std::size_t context_end = end_of_field(task.prompt_template, "{context}");
  const std::size_t question_end = end_of_field(task.prompt_template, "{input}");
  if (part == PromptPart::context && task.prompt_template.find("{input}") < context_end) {
    warn_once(fmt::format("The template of '{}' asks its question before the context ends, so the policy sees it",
                          task.name));
  }
  Task opening = task;
  opening.prompt_template.resize(part == PromptPart::context ? context_end : std::max(context_end, question_end));
  Prompt own = builder_.prompt(task, opening.prompt(record));
  own.tokens.resize(own.text.end);
  return prompt.end() - std::ranges::mismatch(prompt, own.tokens).in1;
}

void PromptEvaluator::add_cut_to_fit(Prompts& prompts, const Task& task, Prompt prompt, std::int64_t after_update,
                                     std::int64_t answer_tokens) {
  const std::int64_t room = options_.max_length - answer_tokens;
  if (room < 2) {
    throw ConfigError(fmt::format("max_conditioning_length is {}, which leaves no room beside an answer of {} tokens",
                                  options_.max_length, answer_tokens));
  }
  if (prompt.cut_to_fit(room)) {
    warn_once(fmt::format("Prompts of '{}' exceed max_conditioning_length, which is {}, and lose their middle",
                          task.name, options_.max_length));
  }
  prompts.part_ends.push_back(std::max<std::int64_t>(std::ssize(prompt.tokens) - after_update, 1));
  prompts.tokens.push_back(std::move(prompt.tokens));
}

const lm::Tokens& PromptEvaluator::encode_text(const std::string& text) {
  auto known = encoded_.find(text);
  if (known == encoded_.end()) known = encoded_.emplace(text, tokenizer().encode(text)).first;
  return known->second;
}

lm::Tokens PromptEvaluator::encode_answer(const Task& task, const Record& record, const std::string& answer) const {
  return answer.empty() ? lm::Tokens() : builder_.answer(task, task.prompt(record), answer);
}

std::vector<std::string> PromptEvaluator::right_answers(const Task& task, const Record& record) {
  if (record.answers.empty()) {
    throw Error(Diagnostic{.message = fmt::format("record {} of '{}' has no answers", record.row + 1, task.name),
                           .notes = {"evaluator=perplexity and evaluator=agreement score a plain text"}});
  }
  return task.metric == Metric::all_substrings ? std::vector{text::join(record.answers, ", ")} : record.answers;
}

void PromptEvaluator::warn_once(const std::string& message) {
  if (warnings_.insert(message).second) log::warn(message);
}

void describe(Fields& field, PromptEvaluator::Options& options) {
  field("model", options.model).help("The model with its policy").required();
  field("tokenizer", options.tokenizer).help("The model's tokenizer").required();
  describe(field, options.prompts);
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

}  // namespace ladon::memory
