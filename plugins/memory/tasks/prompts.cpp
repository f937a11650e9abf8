#include "plugins/memory/tasks/prompts.h"

#include <cctype>

#include <fmt/format.h>

#include "plugins/memory/inference/decoding.h"

namespace ladon::memory {
namespace {

Prompt after_bos(Prompt prompt, std::optional<lm::Token> bos) {
  if (!bos) return prompt;
  prompt.tokens.insert(prompt.tokens.begin(), *bos);
  prompt.text = {prompt.text.begin + 1, prompt.text.end + 1};
  return prompt;
}

}  // namespace

bool Prompt::cut_to_fit(std::int64_t room) {
  const auto begin = tokens.begin() + static_cast<std::ptrdiff_t>(text.begin);
  const auto end = tokens.begin() + static_cast<std::ptrdiff_t>(text.end);
  if (end - begin + template_tokens <= room) return false;
  const std::int64_t half = (room - template_tokens) / 2;
  if (half < 1) {
    throw ConfigError(
        fmt::format("max_conditioning_length leaves {} tokens for a prompt, and the chat template takes {}", room,
                    template_tokens));
  }
  tokens.erase(begin + half, end - half);
  text.end = text.begin + static_cast<std::size_t>(2 * half);
  return true;
}

void describe(Fields& field, PromptOptions& options) {
  field("add_bos_token", options.add_bos).help("Prompts begin with the BOS token; auto: where transformers adds it");
  field("chat_template", options.chat_template)
      .help("auto for the model's own, a name such as chatml, or a map that spells one out; null: plain prompts");
}

PromptBuilder::PromptBuilder(std::shared_ptr<const lm::Tokenizer> tokenizer, const lm::ModelInfo& model,
                             const PromptOptions& options)
    : tokenizer_(std::move(tokenizer)),
      chat_(options.chat_template ? tokenizer_->chat(*options.chat_template) : nullptr) {
  const SpecialTokens special(*tokenizer_, model);
  if (std::holds_alternative<lm::Auto>(options.add_bos)) {
    plain_bos_ = tokenizer_->added_bos();
  } else if (std::get<bool>(options.add_bos)) {
    if (!special.bos) throw ArgumentError("add_bos_token", "neither the tokenizer nor the model names a BOS token");
    plain_bos_ = chat_bos_ = special.bos;
  }
  stop_tokens_ = special.eos;
  if (const auto end = chat_ ? chat_->end_of_turn() : std::nullopt) stop_tokens_.push_back(*end);
}

Prompt PromptBuilder::encode(const Task& task, const std::string& text) const {
  return uses_chat(task) ? chat_prompt(text) : plain(tokenizer_->encode(text));
}

Prompt PromptBuilder::prompt(const Task& task, const std::string& text) {
  const std::pair key(uses_chat(task), text);
  auto known = known_.find(key);
  if (known == known_.end()) known = known_.emplace(key, encode(task, text)).first;
  return known->second;
}

Prompt PromptBuilder::plain(lm::Tokens text) const {
  const std::size_t length = text.size();
  return after_bos({std::move(text), {0, length}}, plain_bos_);
}

Prompt PromptBuilder::chat_prompt(const std::string& text) const {
  const lm::Message question{lm::Role::user, text};
  const auto [tokens, messages] = chat_->prompt({&question, 1});
  const auto template_tokens = static_cast<std::int64_t>(tokens.size() - (messages[0].end - messages[0].begin));
  const bool has_bos = !tokens.empty() && tokens.front() == chat_bos_;
  return after_bos({tokens, messages[0], template_tokens}, has_bos ? std::nullopt : chat_bos_);
}

lm::Tokens PromptBuilder::answer(const Task& task, std::string_view prompt, const std::string& text) const {
  if (uses_chat(task)) return chat_->answer(text);
  const bool needs_space = !prompt.empty() && std::isspace(static_cast<unsigned char>(prompt.back())) == 0;
  return tokenizer_->encode_continuation(needs_space && !text.starts_with(' ') ? " " + text : text);
}

}  // namespace ladon::memory
