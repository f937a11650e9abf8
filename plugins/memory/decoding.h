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

/// Reads `prompt`, and returns the likeliest tokens up to one of `eos`, up to `limit`, or until they are `enough`.
lm::Tokens decode_greedily(Sequence& sequence, const lm::Tokens& prompt, const lm::Tokens& eos, std::int64_t limit,
                           const std::function<bool(const lm::Tokens&)>& enough = nullptr);

}  // namespace ladon::memory
