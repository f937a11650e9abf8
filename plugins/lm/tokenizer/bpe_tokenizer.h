#pragma once

#include <bitset>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include <ladon/lm/tokenizer.h>

#include "plugins/lm/tokenizer/bpe.h"
#include "plugins/lm/tokenizer/decoders.h"
#include "plugins/lm/tokenizer/regex.h"

namespace ladon::lm {

/// The stages of a tokenizer.json. Added tokens are cut out of the text, the stretches between them are normalised
/// and split into words, and each word is encoded by itself.
class BpeTokenizer final : public Tokenizer, public std::enable_shared_from_this<BpeTokenizer> {
 public:
  struct AddedToken {
    std::string text;
    Token id = 0;
    bool special = false;     ///< Dropped by `decode`.
    bool normalized = false;  ///< Looked for after the text is normalised, not before.
    std::string pattern;      ///< What is looked for. The tokenizer sets it.
  };

  /// Rewrites a piece of a stretch, character by character. Only a piece that `begins` its stretch may get a prefix.
  using Normalizer = std::function<std::string(std::string_view piece, bool begins)>;

  /// SentencePiece's way with spaces: each becomes `mark`, and a stretch may get one in front.
  struct Metaspace {
    enum class Prepend : std::uint8_t { never, first, always };

    std::string mark;
    Prepend prepend = Prepend::always;
  };

  struct Definition {
    Bpe::Definition model;
    std::vector<AddedToken> added;
    bool nfc = false;
    std::vector<Normalizer> normalizers;  ///< They follow NFC.
    std::optional<Metaspace> metaspace;
    std::vector<Regex> splitters;  ///< Each one splits the pieces that those before it left.
    std::vector<Decoder> decoders;
    std::optional<Token> bos;
    std::optional<Token> eos;
    std::optional<Token> added_bos;
    std::map<std::string, std::string> files;  ///< The files that the definition was read from.
    /// Called only when the template is needed, since it may ask the hub.
    std::function<std::optional<std::string>()> find_chat_template;
  };

  /// A part of a text. Only markup can hold special tokens.
  struct Piece {
    std::string text;
    bool is_markup = false;
  };

  struct EncodedPieces {
    Tokens tokens;
    /// The first token that each piece has a share in, and then the number of tokens.
    std::vector<std::size_t> starts;
  };

  /// Throws Error if a merge names or makes a token that is not in the vocabulary.
  explicit BpeTokenizer(Definition definition);

  Tokens encode(std::string_view text) const override { return encode_stretch(text, {Place::text_start}); }
  Tokens encode_continuation(std::string_view text) const override {
    return encode_stretch(text, {Place::continuation});
  }
  std::unique_ptr<TokenStream> stream() const override;
  /// Encodes the pieces as one text, so a token may span two of them.
  EncodedPieces encode_pieces(std::span<const Piece> pieces, bool continues = false) const;
  std::string decode(std::span<const Token> tokens) const override;

  std::optional<Token> bos() const override { return definition_.bos; }
  std::optional<Token> eos() const override { return definition_.eos; }
  std::optional<Token> added_bos() const override { return definition_.added_bos; }
  std::int64_t vocabulary() const override;
  /// Null if this is no added token.
  const AddedToken* find_added(Token token) const;

  std::map<std::string, std::string> files() const override { return definition_.files; }
  std::optional<std::string> chat_template() const override { return definition_.find_chat_template(); }
  std::shared_ptr<const Chat> chat(const Config& setting) const override;

 private:
  class Backlog;
  class Stream;

  // Where a stretch begins, which decides whether it gets a prefix.
  enum class Place : std::uint8_t { text_start, continuation, after_added_token };

  struct Mode {
    Place start = Place::text_start;
    bool finds_special_tokens = true;
  };

  struct SpecialToken {
    std::size_t begin;
    std::size_t end;
    Token id;
  };

  Tokens encode_stretch(std::string_view text, Mode mode) const;
  std::string normalize(std::string_view piece, bool begins) const;
  std::size_t count_within(const Tokens& whole, const Tokens& prefix) const;
  void find_special_tokens(std::string_view text, std::size_t start, std::vector<SpecialToken>& found) const;

  Definition definition_;  // Its added tokens are sorted, the longest pattern first.
  Bpe bpe_;
  std::bitset<256> starts_added_token_;
  std::unordered_map<Token, std::string> spellings_;  // Without the special tokens.
};

}  // namespace ladon::lm
