#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ladon::lm {

using Token = std::int64_t;
using Tokens = std::vector<Token>;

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
};

}  // namespace ladon::lm
