#pragma once

#include <string>

#include <ladon/lm/tokenizer.h>

namespace ladon::lm {

/// Decodes tokens as a model writes them. A token may end within a character, and its spaces may depend on the token
/// before it, so decoding each alone would go wrong.
///
///     TextStream stream(tokenizer);
///     for (const Token token : tokens) std::cout << stream.add(token);
///     std::cout << stream.finish();
class TextStream {
 public:
  /// The tokenizer must outlive the stream.
  explicit TextStream(const Tokenizer& tokenizer) : tokenizer_(&tokenizer) {}

  /// The text that this token completes, which is valid UTF-8 and may be empty.
  std::string add(Token token);
  /// The text that was held back, with U+FFFD for an unfinished character. The stream then begins a new text.
  std::string finish();

 private:
  std::string unsent_text() const;

  const Tokenizer* tokenizer_;
  Tokens context_;  // The tokens of the text that was last given out.
  Tokens unsent_;
};

}  // namespace ladon::lm
