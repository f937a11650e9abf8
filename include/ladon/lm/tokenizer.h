#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ladon::lm {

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
};

}  // namespace ladon::lm
