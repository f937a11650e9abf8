#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <ladon/fields.h>
#include <ladon/lm/chat.h>

#include "plugins/lm/tokenizer/bpe_tokenizer.h"

namespace ladon::lm {

/// How a conversation is written as one text. In each of its texts, {bos} and {eos} stand for those tokens.
struct ChatTemplate {
  struct Turn {
    std::string before;
    std::string after;
    bool trim = false;  ///< The content loses the white space at its ends.

    bool operator==(const Turn&) const = default;
  };

  enum class SystemPlace : std::uint8_t { own_turn, first_user, last_user, nowhere };

  std::string start;
  Turn system;
  Turn user;
  Turn assistant;             ///< `before` also ends a prompt, and the model itself writes `after`.
  std::string answer_prefix;  ///< What the model writes before its content.
  std::string separator;      ///< Follows each turn.
  SystemPlace system_place = SystemPlace::own_turn;
  std::string system_preamble;  ///< Precedes the content of a system message that comes first.
  std::optional<std::string> default_system;
  bool alternate = false;  ///< The user begins, and takes turns with the assistant.
  bool reasoning = false;  ///< Qwen3's rule: only answers after the last question have a <think> block.

  bool operator==(const ChatTemplate&) const = default;
};

void describe(Choices<ChatTemplate::SystemPlace>& choice);
void describe(Fields& field, ChatTemplate::Turn& turn);
void describe(Fields& field, ChatTemplate& chat);

/// A conversation as text, in pieces.
struct RenderedChat {
  std::vector<BpeTokenizer::Piece> pieces;
  std::vector<ChatTokens::Span> messages;  ///< These count pieces.
};

/// Throws Error if the template cannot hold these messages.
RenderedChat render(const ChatTemplate& chat, std::span<const Message> messages);
/// What follows the messages in a prompt. A reasoning model that is not `thinking` gets an empty <think> block.
std::string generation_prompt(const ChatTemplate& chat, bool thinking);
/// A message's content as the turn holds it.
std::string content_in(const ChatTemplate::Turn& turn, std::string_view content);

}  // namespace ladon::lm
