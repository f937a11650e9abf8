#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/lm/tokenizer.h>

namespace ladon::lm {

enum class Role : std::uint8_t { system, user, assistant };

struct Message {
  Role role = Role::user;
  std::string content;
};

struct ChatTokens {
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  Tokens tokens;
  /// Where each message's content is. An assistant's span is all that a model writes, with the end of its turn.
  std::vector<Span> messages;
};

/// A chat template with its tokenizer, from `Tokenizer::chat`:
///
///     const auto chat = tokenizer->chat(ladon::Config("auto"));
///     const std::vector<Message> messages{{Role::user, "Hello"}};
///     const Tokens prompt = chat->prompt(messages).tokens;
///
/// The tokens are those of transformers' `apply_chat_template`, so they need no further BOS. But a message's content
/// is only text, even where it spells a special token. Messages that the template cannot hold are an Error.
class Chat {
 public:
  virtual ~Chat() = default;

  /// The messages, and then the opening of the assistant's turn.
  virtual ChatTokens prompt(std::span<const Message> messages) const = 0;
  /// The messages alone, to train on.
  virtual ChatTokens conversation(std::span<const Message> messages) const = 0;
  /// The tokens with which a model would give this answer after a prompt, without the end of its turn.
  virtual Tokens answer(std::string_view content) const = 0;
  /// The special token that ends the assistant's turn, if there is one. Generation should stop at it, as at EOS.
  virtual std::optional<Token> end_of_turn() const = 0;
  /// This template as a chat_template.jinja, which transformers and ladon both read.
  virtual std::string jinja() const = 0;
};

}  // namespace ladon::lm
