#pragma once

#include <functional>
#include <optional>

#include <ladon/memory/memory_model.h>

namespace ladon::memory {

/// The tokens that begin and end a text, whether the tokenizer or the model names them.
struct SpecialTokens {
  SpecialTokens(const lm::Tokenizer& tokenizer, const lm::ModelInfo& model);

  std::optional<lm::Token> bos;
  lm::Tokens eos;
};

/// Every member of the population continues every prompt. The texts are numbered by member, then by prompt.
struct Continuations {
  const MemoryModel& model;
  Policy& policy;
  at::Tensor members;  ///< A row of the policy's parameters for each member.
  std::span<const lm::Tokens> prompts;
  std::int64_t most_new_tokens = 1;
  /// Texts advance together while their lengths add up to no more than this.
  std::int64_t tokens_together = 0;
  /// For each prompt, how many of its tokens reach to the end of the part after which the policy runs. Without them
  /// that is all but the last, as it is at most: the first answer token must come from the compressed cache.
  std::span<const std::int64_t> part_ends = {};

  std::size_t size() const { return static_cast<std::size_t>(members.size(0)) * prompts.size(); }
};

/// Takes the logits that follow a text, and gives its next token, or none to end it.
using NextToken = std::function<std::optional<lm::Token>(std::size_t text, const at::Tensor& logits)>;

/// Calls `next` at most `most_new_tokens` times for each text, and returns how much cache each had used by its
/// last logits. The prompts' common prefix is read once per member, and its part before the policy's first update only
/// once for all members.
std::vector<CacheUsage> continue_texts(const Continuations& texts, const NextToken& next);

struct Decoded {
  lm::Tokens tokens;
  CacheUsage cache;
};

/// Continues each text with the likeliest tokens. A text ends at one of `eos`, at the limit, or once it `is_complete`.
std::vector<Decoded> decode_greedily(const Continuations& texts, const lm::Tokens& eos,
                                     const std::function<bool(const lm::Tokens&)>& is_complete = nullptr);

}  // namespace ladon::memory
