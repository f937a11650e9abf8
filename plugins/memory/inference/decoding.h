#pragma once

#include <functional>
#include <optional>

#include <ladon/memory/memory_model.h>

namespace ladon::memory {

/// The tokens that begin and end a text, whether the tokenizer or the model names them.
struct TextMarks {
  TextMarks(const lm::Tokenizer& tokenizer, const lm::ModelInfo& model);

  std::optional<lm::Token> bos;
  lm::Tokens eos;
};

/// Every member continues every prompt. The texts are numbered by member, then by prompt.
struct Continuations {
  const MemoryModel& model;
  Policy& policy;
  at::Tensor members;  ///< A row of parameters for each.
  std::span<const lm::Tokens> prompts;
  std::int64_t most_new_tokens = 1;
  /// Texts advance together while their lengths add up to no more than this.
  std::int64_t tokens_together = 0;

  std::size_t size() const { return static_cast<std::size_t>(members.size(0)) * prompts.size(); }
};

/// Takes the logits that follow a text, and gives its next token, or none to end it.
using NextToken = std::function<std::optional<lm::Token>(std::size_t text, const at::Tensor& logits)>;

/// Calls `next` at most `most_new_tokens` times for each text, and returns what each has held. What the prompts begin
/// with is read once per member, and up to the first update once for all.
std::vector<CacheUsage> continue_texts(const Continuations& texts, const NextToken& next);

struct Decoded {
  lm::Tokens tokens;
  CacheUsage cache;
};

/// For each text, the likeliest tokens up to one of `eos`, up to the limit, or until they are `enough`.
std::vector<Decoded> decode_greedily(const Continuations& texts, const lm::Tokens& eos,
                                     const std::function<bool(const lm::Tokens&)>& enough = nullptr);

}  // namespace ladon::memory
