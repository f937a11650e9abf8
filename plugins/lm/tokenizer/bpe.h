#pragma once

#include <array>
#include <bitset>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ladon/lm/tokenizer.h>

#include "plugins/lm/tokenizer/regex.h"

namespace ladon::lm {

/// Byte-level byte-pair encoding. Added tokens are cut out of the text; the rest is normalised and split into words;
/// and within each word, pairs of neighbours are merged in the order of the merges.
class BpeTokenizer final : public Tokenizer {
 public:
  struct AddedToken {
    std::string text;
    Token id = 0;
    bool special = false;     ///< Dropped by `decode`.
    bool normalized = false;  ///< Looked for after the text is normalised, not before.
  };

  /// Tokens are given as the bytes that they stand for.
  struct Definition {
    std::unordered_map<std::string, Token> vocabulary;
    std::vector<std::pair<std::string, std::string>> merges;
    bool whole_words_first = false;  ///< A word that is in the vocabulary skips the merges.
    std::vector<AddedToken> added;
    bool nfc = false;
    std::vector<Regex> splitters;  ///< Each one splits the pieces that those before it left.
    std::optional<Token> bos;
    std::optional<Token> eos;
    std::map<std::string, std::string> files;  ///< The files that the definition was read from.
  };

  /// Throws Error if a merge names or makes a token that is not in the vocabulary.
  explicit BpeTokenizer(Definition definition);

  Tokens encode(std::string_view text) const override;
  std::unique_ptr<TokenStream> stream() const override;
  std::string decode(std::span<const Token> tokens) const override;
  std::optional<Token> bos() const override { return definition_.bos; }
  std::optional<Token> eos() const override { return definition_.eos; }
  std::int64_t vocabulary() const override;
  std::map<std::string, std::string> files() const override { return definition_.files; }

 private:
  struct Merge {
    std::size_t rank;
    Token result;
  };

  class Backlog;
  class Stream;

  void encode_word(std::string_view word, Tokens& tokens) const;
  void merge(Tokens& symbols) const;

  Definition definition_;  // Its added tokens are sorted, longest first.
  std::bitset<256> starts_added_token_;
  std::array<std::optional<Token>, 256> byte_tokens_;
  std::map<std::pair<Token, Token>, Merge> merges_;
  std::unordered_map<Token, std::string> texts_;
};

}  // namespace ladon::lm
