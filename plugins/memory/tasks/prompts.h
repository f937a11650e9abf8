#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <ladon/fields.h>
#include <ladon/lm/add_bos.h>
#include <ladon/lm/chat.h>
#include <ladon/lm/language_model.h>
#include <ladon/memory/task.h>

namespace ladon::memory {

struct PromptOptions {
  lm::AddBos add_bos = true;
  std::optional<Config> chat_template;
};

/// The arguments `add_bos_token` and `chat_template`.
void describe(Fields& field, PromptOptions& options);

struct Prompt {
  lm::Tokens tokens;
  lm::ChatTokens::Span text;  ///< All but BOS and the chat template's own tokens.
  std::int64_t template_tokens = 0;

  /// Makes the text and the template fit in `room` tokens, and tells whether that took a cut. The text loses its
  /// middle, since instructions and questions stand at its ends. Throws ConfigError if the template leaves no room.
  bool cut_to_fit(std::int64_t room);
};

/// Turns prompts and their answers into tokens, with BOS and the chat template.
class PromptBuilder {
 public:
  /// Throws ConfigError if the options do not suit the tokenizer.
  PromptBuilder(std::shared_ptr<const lm::Tokenizer> tokenizer, const lm::ModelInfo& model,
                const PromptOptions& options);

  /// If the task takes a chat template and there is one, `text` is the user's message.
  Prompt encode(const Task& task, const std::string& text) const;
  /// The same, but it remembers the result, for prompts that come again in each generation.
  Prompt prompt(const Task& task, const std::string& text);
  /// A text that the model is to continue, which gets no chat template.
  Prompt plain(lm::Tokens text) const;
  /// The tokens with which the model would give this answer to that prompt.
  lm::Tokens answer(const Task& task, std::string_view prompt, const std::string& text) const;
  /// The tokens at which an answer ends.
  const lm::Tokens& stop_tokens() const { return stop_tokens_; }

 private:
  Prompt chat_prompt(const std::string& text) const;
  bool uses_chat(const Task& task) const { return chat_ && task.chat_template; }

  std::shared_ptr<const lm::Tokenizer> tokenizer_;
  std::shared_ptr<const lm::Chat> chat_;
  std::optional<lm::Token> plain_bos_;
  std::optional<lm::Token> chat_bos_;  // Put before a chat prompt that does not begin with it.
  lm::Tokens stop_tokens_;
  std::map<std::pair<bool, std::string>, Prompt> known_;  // By whether it is a chat, and its text.
};

}  // namespace ladon::memory
