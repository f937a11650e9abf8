#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ladon/lm/tokenizer.h>

namespace ladon::lm {

/// Byte-pair encoding of single words. A word begins as a token for each of its bytes or characters, and pairs of
/// neighbours are merged in the order of the merges.
class Bpe {
 public:
  struct Definition {
    /// Words are cut into bytes, and tokens are given as the bytes that they stand for. Otherwise, into characters.
    bool byte_level = false;
    std::unordered_map<std::string, Token> vocabulary;
    std::vector<std::pair<std::string, std::string>> merges;
    bool whole_words_first = false;  ///< A word that is in the vocabulary skips the merges.
    bool byte_fallback = false;      ///< A character without a token becomes those of its bytes, such as <0xE2>.
    std::optional<Token> unknown;    ///< Stands for a character that has no other tokens.
    bool fuse_unknown = false;       ///< One such token stands for a whole run.
  };

  /// Throws Error if a merge names or makes a token that is not in the vocabulary.
  explicit Bpe(Definition definition);

  /// Appends the word's tokens.
  void encode(std::string_view word, Tokens& tokens) const;
  const std::unordered_map<std::string, Token>& vocabulary() const { return definition_.vocabulary; }

 private:
  struct Merge {
    std::size_t rank;
    Token result;
  };

  std::optional<Token> find(std::string_view spelling) const;
  void append_bytes(std::string_view bytes, Tokens& symbols) const;
  void append_characters(std::string_view word, Tokens& symbols) const;
  void merge(Tokens& symbols) const;

  Definition definition_;
  std::array<std::optional<Token>, 256> byte_tokens_;
  std::map<std::pair<Token, Token>, Merge> merges_;
};

}  // namespace ladon::lm
