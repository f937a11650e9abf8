#include "plugins/lm/tokenizer/bpe.h"

#include <algorithm>
#include <queue>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/text/text.h"
#include "plugins/lm/tokenizer/decoders.h"

namespace ladon::lm {

Bpe::Bpe(Definition definition) : definition_(std::move(definition)) {
  for (std::size_t byte = 0; byte < byte_tokens_.size(); ++byte) {
    if (definition_.byte_level) byte_tokens_[byte] = find(std::string(1, static_cast<char>(byte)));
    if (definition_.byte_fallback) byte_tokens_[byte] = find(byte_token_spelling(static_cast<unsigned char>(byte)));
  }

  std::size_t rank = 0;
  const auto id_of = [&](const std::string& spelling) {
    const std::optional<Token> token = find(spelling);
    if (!token) throw Error(fmt::format("merge {} is outside the vocabulary", rank));
    return *token;
  };
  for (const auto& [left, right] : std::exchange(definition_.merges, {})) {
    merges_.insert_or_assign({id_of(left), id_of(right)}, Merge{rank, id_of(left + right)});
    ++rank;
  }
}

void Bpe::encode(std::string_view word, Tokens& tokens) const {
  if (const std::optional<Token> whole = definition_.whole_words_first ? find(word) : std::nullopt) {
    tokens.push_back(*whole);
    return;
  }
  Tokens symbols;
  if (definition_.byte_level) {
    append_bytes(word, symbols);
  } else {
    append_characters(word, symbols);
  }
  merge(symbols);
  tokens.insert(tokens.end(), symbols.begin(), symbols.end());
}

std::optional<Token> Bpe::find(std::string_view spelling) const {
  const auto found = definition_.vocabulary.find(std::string(spelling));
  return found == definition_.vocabulary.end() ? std::nullopt : std::optional(found->second);
}

void Bpe::append_bytes(std::string_view bytes, Tokens& symbols) const {
  for (const char byte : bytes) {
    // Some vocabularies lack a few bytes. The tokenizers library skips those, and the models were trained that way.
    if (const std::optional<Token> token = byte_tokens_[static_cast<unsigned char>(byte)]) symbols.push_back(*token);
  }
}

void Bpe::append_characters(std::string_view word, Tokens& symbols) const {
  const auto has_token = [&](char byte) { return byte_tokens_[static_cast<unsigned char>(byte)].has_value(); };
  // As in the tokenizers library, the unknown token waits for the next character that has a token of its own.
  bool has_unknown = false;
  const auto end_unknown = [&] {
    if (has_unknown && definition_.unknown) symbols.push_back(*definition_.unknown);
    has_unknown = false;
  };
  for (std::size_t end = 0; end < word.size();) {
    const std::size_t begin = end;
    text::next_code_point(word, end);
    const std::string_view character = word.substr(begin, end - begin);
    if (const std::optional<Token> token = find(character)) {
      end_unknown();
      symbols.push_back(*token);
    } else if (std::ranges::all_of(character, has_token)) {
      append_bytes(character, symbols);
    } else {
      if (!definition_.fuse_unknown) end_unknown();
      has_unknown = true;
    }
  }
  end_unknown();
}

// A queue of candidate pairs over a linked list keeps a long word, such as a page of spaces, at n log n.
void Bpe::merge(Tokens& symbols) const {
  constexpr Token gone = -1;
  const std::size_t end = symbols.size();
  std::vector<std::size_t> next(end);
  std::vector<std::size_t> previous(end);
  for (std::size_t i = 0; i < end; ++i) {
    next[i] = i + 1;
    previous[i] = i == 0 ? end : i - 1;
  }
  const auto merge_at = [&](std::size_t left) -> const Merge* {
    if (left == end || next[left] == end) return nullptr;
    const auto found = merges_.find({symbols[left], symbols[next[left]]});
    return found == merges_.end() ? nullptr : &found->second;
  };

  using Candidate = std::pair<std::size_t, std::size_t>;  // The merge's rank, and the place of its left symbol.
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
  const auto offer = [&](std::size_t left) {
    if (const Merge* found = merge_at(left)) queue.emplace(found->rank, left);
  };
  for (std::size_t i = 0; i < end; ++i) offer(i);

  while (!queue.empty()) {
    const auto [rank, left] = queue.top();
    queue.pop();
    const Merge* found = merge_at(left);
    if (found == nullptr || found->rank != rank) continue;  // One of the two has been merged since.
    symbols[left] = found->result;
    symbols[next[left]] = gone;
    next[left] = next[next[left]];
    if (next[left] != end) previous[next[left]] = left;
    offer(previous[left]);
    offer(left);
  }
  std::erase(symbols, gone);
}

}  // namespace ladon::lm
