#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/config.h>

namespace ladon::lm {

class Chat;

using Token = std::int64_t;
using Tokens = std::vector<Token>;

/// Encodes texts that arrive in pieces, and gives the tokens that Tokenizer::encode gives for each whole text.
class TokenStream {
 public:
  virtual ~TokenStream() = default;

  /// Appends the tokens that no later piece can change. A piece has whole characters. After one that `ends` its text,
  /// all tokens are out, and the next piece begins another text.
  virtual void add(std::string_view piece, bool ends, Tokens& tokens) = 0;
};

class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  /// Adds no token of its own, but recognises special tokens in the text. Text that is not UTF-8 is an Error.
  virtual Tokens encode(std::string_view text) const = 0;
  /// Drops special and unknown tokens. Bytes that form no character become U+FFFD.
  virtual std::string decode(std::span<const Token> tokens) const = 0;

  /// The tokens that begin and end a sequence, where the tokenizer names them.
  virtual std::optional<Token> bos() const = 0;
  virtual std::optional<Token> eos() const = 0;
  /// One more than the highest token.
  virtual std::int64_t vocabulary() const = 0;
  /// The files that define this tokenizer, by name. They are saved with a trained model, and tell tokenizers apart.
  virtual std::map<std::string, std::string> files() const = 0;

  /// A stream that the tokenizer must outlive, or null if it can encode only whole texts. The trainer caches the tokens
  /// of a tokenizer that has a stream, so its `files` must decide them all.
  virtual std::unique_ptr<TokenStream> stream() const { return nullptr; }

  /// Encodes a text that directly follows another. It does not get the space that SentencePiece puts before a text.
  virtual Tokens encode_continuation(std::string_view text) const { return encode(text); }
  /// The token that transformers puts before every text, if any. Many tokenizers name a BOS token and never add it.
  virtual std::optional<Token> added_bos() const { return bos(); }

  /// The model's own chat template in Jinja, if it has one. It is not among `files`, since it changes no text's tokens.
  virtual std::optional<std::string> chat_template() const { return std::nullopt; }
  /// The chat template that a config's `chat_template` asks for: `auto` for the model's own, a name, or a map that
  /// spells one out. Null for null, and for `auto` if the model has none. Throws ConfigError for an unknown template.
  virtual std::shared_ptr<const Chat> chat(const Config& setting) const {
    if (setting.value().is_null() || setting.value() == Value("auto")) return nullptr;
    throw setting.error("this tokenizer takes no chat template");
  }
};

}  // namespace ladon::lm
