#include "plugins/lm/tokenizer/bpe_tokenizer.h"

#include <algorithm>
#include <utility>

#include "core/text/text.h"
#include "plugins/lm/chat/template_chat.h"
#include "plugins/lm/tokenizer/unicode.h"

namespace ladon::lm {
namespace {

// SentencePiece merges within a whole text, but its vocabulary rarely has a token that joins a word to the space after
// it. Without one, cutting before the spaces changes no token, and a long text need not be held whole.
bool can_cut_before_spaces(const Bpe::Definition& model) {
  constexpr std::string_view space = "▁";
  if (model.byte_level || model.whole_words_first || !model.vocabulary.contains(std::string(space))) return false;
  return std::ranges::none_of(model.vocabulary, [&](const auto& entry) {
    std::string_view spelling = entry.first;
    while (spelling.starts_with(space)) spelling.remove_prefix(space.size());
    return spelling.find(space) != spelling.npos;
  });
}

// Moves the model out of the definition.
Bpe take_model(BpeTokenizer::Definition& definition) {
  if (can_cut_before_spaces(definition.model)) definition.splitters.emplace_back("▁+[^▁]*");
  return Bpe(std::exchange(definition.model, {}));
}

}  // namespace

BpeTokenizer::BpeTokenizer(Definition definition) : definition_(std::move(definition)), bpe_(take_model(definition_)) {
  for (const auto& [spelling, id] : bpe_.vocabulary()) spellings_[id] = spelling;
  for (AddedToken& token : definition_.added) {
    token.pattern = token.normalized ? normalize(token.text, /*begins=*/true) : token.text;
  }
  std::erase_if(definition_.added, [](const AddedToken& token) { return token.pattern.empty(); });
  std::ranges::stable_sort(definition_.added, std::greater(),
                           [](const AddedToken& token) { return token.pattern.size(); });
  for (const AddedToken& token : definition_.added) {
    starts_added_token_.set(static_cast<unsigned char>(token.pattern[0]));
    spellings_[token.id] = token.pattern;
    if (token.special) spellings_.erase(token.id);
  }
}

std::string BpeTokenizer::normalize(std::string_view piece, bool begins) const {
  std::string normal = definition_.nfc ? to_nfc(piece) : std::string(piece);
  for (const Normalizer& normalizer : definition_.normalizers) normal = normalizer(normal, begins);
  return normal;
}

// Markup means its special tokens wherever they stand, even those that `encode` would look for after normalising.
void BpeTokenizer::find_special_tokens(std::string_view text, std::size_t start,
                                       std::vector<SpecialToken>& found) const {
  for (std::size_t at = start; at < text.size();) {
    const auto token = std::ranges::find_if(definition_.added, [&](const AddedToken& added) {
      return added.special && text.substr(at).starts_with(added.text);
    });
    if (token == definition_.added.end()) {
      ++at;
    } else {
      found.push_back({at, at + token->text.size(), token->id});
      at = found.back().end;
    }
  }
}

// How many of a text's tokens lie wholly within a prefix of it. By itself, the prefix may end in other tokens.
std::size_t BpeTokenizer::count_within(const Tokens& whole, const Tokens& prefix) const {
  const auto length = [&](Token token) { return spellings_.contains(token) ? spellings_.at(token).size() : 1; };
  std::size_t room = 0;
  for (const Token token : prefix) room += length(token);
  std::size_t count = 0;
  for (; count < whole.size() && length(whole[count]) <= room; ++count) room -= length(whole[count]);
  return count;
}

BpeTokenizer::EncodedPieces BpeTokenizer::encode_pieces(std::span<const Piece> pieces, bool continues) const {
  std::string text;
  std::vector<std::size_t> offsets;
  std::vector<SpecialToken> special;
  for (const Piece& piece : pieces) {
    offsets.push_back(text.size());
    text += piece.text;
    if (piece.is_markup) find_special_tokens(text, offsets.back(), special);
  }
  offsets.push_back(text.size());

  Tokens tokens;
  std::vector<std::size_t> starts;
  Mode mode{continues ? Place::continuation : Place::text_start, /*finds_special_tokens=*/false};
  const auto add_stretch = [&](std::size_t begin, std::size_t end) {
    const auto encode_until = [&](std::size_t offset) {
      return encode_stretch(std::string_view(text).substr(begin, offset - begin), mode);
    };
    const Tokens own = encode_until(end);
    for (std::size_t i = starts.size(); i < offsets.size() && offsets[i] <= end; ++i) {
      starts.push_back(tokens.size() + (offsets[i] == end ? own.size() : count_within(own, encode_until(offsets[i]))));
    }
    tokens.insert(tokens.end(), own.begin(), own.end());
  };
  std::size_t done = 0;
  for (const SpecialToken& token : special) {
    add_stretch(done, token.begin);
    tokens.push_back(token.id);
    done = token.end;
    mode.start = Place::after_added_token;
  }
  add_stretch(done, text.size());
  return {std::move(tokens), std::move(starts)};
}

std::string BpeTokenizer::decode(std::span<const Token> tokens) const {
  std::vector<std::string> pieces;
  for (const Token token : tokens) {
    if (const auto found = spellings_.find(token); found != spellings_.end()) pieces.push_back(found->second);
  }
  for (const Decoder& decoder : definition_.decoders) decoder(pieces);
  return text::to_utf8(text::code_points(text::join(pieces, "")));
}

std::int64_t BpeTokenizer::vocabulary() const {
  Token highest = std::max(bos().value_or(0), eos().value_or(0));
  for (const auto& [spelling, token] : bpe_.vocabulary()) highest = std::max(highest, token);
  for (const AddedToken& added : definition_.added) highest = std::max(highest, added.id);
  return highest + 1;
}

const BpeTokenizer::AddedToken* BpeTokenizer::find_added(Token token) const {
  const auto found = std::ranges::find(definition_.added, token, &AddedToken::id);
  return found == definition_.added.end() ? nullptr : &*found;
}

std::shared_ptr<const Chat> BpeTokenizer::chat(const Config& setting) const {
  return open_chat(shared_from_this(), setting);
}

}  // namespace ladon::lm
