// A text passes through stages: added tokens, normalisation, added tokens again, Metaspace, each splitter, and the
// merges. A stage gets a part of the text in pieces, and `ends` marks the part's last piece. It hands on at once
// whatever no later piece can change, and holds the rest back.

#include <algorithm>
#include <functional>

#include <ladon/error.h>

#include "core/text/text.h"
#include "plugins/lm/tokenizer/bpe_tokenizer.h"
#include "plugins/lm/tokenizer/unicode.h"

namespace ladon::lm {
namespace {

std::size_t start_of_character(std::string_view text, std::size_t at) {
  while (at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0) == 0x80) --at;
  return at;
}

}  // namespace

// The text that a stage has not handed on yet.
class BpeTokenizer::Backlog {
 public:
  /// `context` is how many bytes of what was handed on stay in front of the rest.
  explicit Backlog(std::size_t context = 0) : context_(context) {}

  /// `hand_on(text, start)` works on the text from `start`, and returns how far it got.
  template <class HandOn>
  void add(std::string_view piece, bool ends, const HandOn& hand_on) {
    if (ends && text_.empty()) {
      hand_on(piece, std::size_t{0});
      return;
    }
    text_ += piece;
    if (!ends && text_.size() - start_ < wanted_) return;
    const std::size_t done = hand_on(std::string_view(text_), start_);
    const std::size_t dropped = ends ? text_.size() : start_of_character(text_, done - std::min(done, context_));
    text_.erase(0, dropped);
    start_ = ends ? 0 : done - dropped;
    wanted_ = 2 * (text_.size() - start_);  // To search a long word anew for each piece would take quadratic time.
  }

 private:
  std::size_t context_;
  std::string text_;
  std::size_t start_ = 0;
  std::size_t wanted_ = 0;
};

class BpeTokenizer::Stream final : public TokenStream {
 public:
  Stream(const BpeTokenizer& tokenizer, Mode mode)
      : tokenizer_(tokenizer), definition_(tokenizer.definition_), mode_(mode), place_(mode.start) {
    for (const Regex& splitter : definition_.splitters) unsplit_.emplace_back(splitter.context_bytes());
  }

  void add(std::string_view piece, bool ends, Tokens& tokens) override {
    if (text::find_invalid_utf8(piece) != piece.npos) throw Error("cannot tokenize a text that is not valid UTF-8");
    tokens_ = &tokens;
    cut_out_added(piece, ends, /*normalized=*/false);
    if (ends) place_ = mode_.start;
  }

 private:
  static constexpr std::size_t most_known_words = 1 << 16;
  static constexpr std::size_t longest_known_word = 32;

  void cut_out_added(std::string_view piece, bool ends, bool normalized) {
    const auto pass = [&](std::string_view rest, bool is_last) {
      normalized ? mark_spaces(rest, is_last) : normalize(rest, is_last);
    };
    const std::vector<AddedToken>& added = definition_.added;
    (normalized ? normal_ : raw_).add(piece, ends, [&](std::string_view text, std::size_t done) {
      const std::size_t unsure = ends || added.empty() ? 0 : std::min(added.front().pattern.size(), text.size());
      const std::size_t end = start_of_character(text, text.size() - unsure);
      for (std::size_t at = done; at < end; at = std::max(at + 1, done)) {
        if (!tokenizer_.starts_added_token_[static_cast<unsigned char>(text[at])]) continue;
        const auto found = std::ranges::find_if(added, [&](const AddedToken& token) {
          return token.normalized == normalized && text.substr(at).starts_with(token.pattern) &&
                 (mode_.finds_special_tokens || !token.special);
        });
        if (found == added.end()) continue;
        pass(text.substr(done, at - done), true);
        tokens_->push_back(found->id);
        place_ = Place::after_added_token;
        done = at + found->pattern.size();
      }
      pass(text.substr(done, std::max(done, end) - done), ends);
      return std::max(done, end);
    });
  }

  void normalize(std::string_view piece, bool ends) {
    if (!definition_.nfc && definition_.normalizers.empty()) return cut_out_added(piece, ends, /*normalized=*/true);
    unnormalized_.add(piece, ends, [&](std::string_view text, std::size_t) {
      const std::size_t end = ends || !definition_.nfc ? text.size() : last_nfc_boundary(text);
      const bool begins = !is_normalizing_ && place_ != Place::continuation;
      is_normalizing_ = !ends && (is_normalizing_ || end > 0);
      cut_out_added(tokenizer_.normalize(text.substr(0, end), begins), ends, /*normalized=*/true);
      return end;
    });
  }

  void mark_spaces(std::string_view piece, bool ends) {
    if (!definition_.metaspace) return split(piece, ends, 0);
    const auto& [mark, prepend] = *definition_.metaspace;
    std::string marked = text::replace_all(piece, " ", mark);
    const bool prepends = prepend == Metaspace::Prepend::always
                              ? place_ != Place::continuation
                              : prepend == Metaspace::Prepend::first && place_ == Place::text_start;
    if (prepends && !is_marking_ && !marked.empty() && !marked.starts_with(mark)) marked.insert(0, mark);
    is_marking_ = !ends && (is_marking_ || !marked.empty());
    split(marked, ends, 0);
  }

  void split(std::string_view piece, bool ends, std::size_t splitter) {
    if (splitter == unsplit_.size()) return add_to_word(piece, ends);
    unsplit_[splitter].add(piece, ends, [&](std::string_view text, std::size_t done) {
      const auto on_match = [&](std::size_t begin, std::size_t end) {
        split(text.substr(done, begin - done), true, splitter + 1);
        split(text.substr(begin, end - begin), true, splitter + 1);
        done = end;
      };
      const std::size_t end = definition_.splitters[splitter].find_all(text, done, ends, std::cref(on_match));
      split(text.substr(done, end - done), ends, splitter + 1);
      return end;
    });
  }

  void add_to_word(std::string_view piece, bool ends) {
    word_ += piece;
    if (!ends || word_.empty()) return;
    if (word_.size() > longest_known_word) {
      tokenizer_.bpe_.encode(word_, *tokens_);
    } else {
      if (known_words_.size() == most_known_words) known_words_.clear();
      const auto [known, is_new] = known_words_.try_emplace(word_);
      if (is_new) tokenizer_.bpe_.encode(word_, known->second);
      tokens_->insert(tokens_->end(), known->second.begin(), known->second.end());
    }
    word_.clear();
  }

  const BpeTokenizer& tokenizer_;
  const Definition& definition_;
  Mode mode_;
  Place place_;  // Of the stretch that is being encoded.
  // Whether that stage has handed on a part of its stretch.
  bool is_normalizing_ = false;
  bool is_marking_ = false;
  Backlog raw_;
  Backlog unnormalized_;
  Backlog normal_;
  std::vector<Backlog> unsplit_;  // For each splitter.
  std::string word_;
  std::unordered_map<std::string, Tokens> known_words_;  // Most words have come before, and merging is slow.
  Tokens* tokens_ = nullptr;
};

std::unique_ptr<TokenStream> BpeTokenizer::stream() const { return std::make_unique<Stream>(*this, Mode()); }

Tokens BpeTokenizer::encode_stretch(std::string_view text, Mode mode) const {
  Tokens tokens;
  Stream(*this, mode).add(text, /*ends=*/true, tokens);
  return tokens;
}

}  // namespace ladon::lm
