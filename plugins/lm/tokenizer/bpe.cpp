#include "plugins/lm/tokenizer/bpe.h"

#include <algorithm>
#include <queue>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/text/text.h"

namespace ladon::lm {
namespace {

std::size_t byte_value(char byte) { return static_cast<unsigned char>(byte); }

}  // namespace

BpeTokenizer::BpeTokenizer(Definition definition) : definition_(std::move(definition)) {
  for (const auto& [bytes, id] : definition_.vocabulary) {
    texts_[id] = bytes;
    if (bytes.size() == 1) byte_tokens_[byte_value(bytes[0])] = id;
  }

  std::size_t rank = 0;
  const auto id_of = [&](const std::string& bytes) {
    const auto found = definition_.vocabulary.find(bytes);
    if (found == definition_.vocabulary.end()) throw Error(fmt::format("merge {} is outside the vocabulary", rank));
    return found->second;
  };
  for (const auto& [left, right] : std::exchange(definition_.merges, {})) {
    merges_.insert_or_assign({id_of(left), id_of(right)}, Merge{rank, id_of(left + right)});
    ++rank;
  }

  std::erase_if(definition_.added, [](const AddedToken& token) { return token.text.empty(); });
  std::ranges::stable_sort(definition_.added, std::greater(),
                           [](const AddedToken& token) { return token.text.size(); });
  for (const AddedToken& token : definition_.added) {
    starts_added_token_.set(byte_value(token.text[0]));
    texts_[token.id] = token.special ? "" : token.text;
  }
}

std::int64_t BpeTokenizer::vocabulary() const {
  Token highest = std::max(bos().value_or(0), eos().value_or(0));
  for (const auto& [bytes, token] : definition_.vocabulary) highest = std::max(highest, token);
  for (const AddedToken& added : definition_.added) highest = std::max(highest, added.id);
  return highest + 1;
}

void BpeTokenizer::encode_word(std::string_view word, Tokens& tokens) const {
  if (definition_.whole_words_first) {
    if (const auto found = definition_.vocabulary.find(std::string(word)); found != definition_.vocabulary.end()) {
      tokens.push_back(found->second);
      return;
    }
  }
  Tokens symbols;
  for (const char byte : word) {
    // Some vocabularies lack a few bytes. The tokenizers library skips those, and the models were trained that way.
    if (const std::optional<Token> token = byte_tokens_[byte_value(byte)]) symbols.push_back(*token);
  }
  merge(symbols);
  tokens.insert(tokens.end(), symbols.begin(), symbols.end());
}

// A queue of candidate pairs over a linked list keeps a long word, such as a page of spaces, at n log n.
void BpeTokenizer::merge(Tokens& symbols) const {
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

std::string BpeTokenizer::decode(std::span<const Token> tokens) const {
  std::string bytes;
  for (const Token token : tokens) {
    if (const auto found = texts_.find(token); found != texts_.end()) bytes += found->second;
  }
  return text::to_utf8(text::code_points(bytes));
}

}  // namespace ladon::lm
