#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <ladon/lm/tokenizer.h>
#include <ladon/train/data.h>

namespace ladon::train {

/// One split's examples for a language model, while they are collected. Each is a span of one long run of tokens.
class TokenExamples {
 public:
  /// `context_length` is the most tokens that a model reads in one example.
  explicit TokenExamples(std::int64_t context_length) : context_length_(context_length) {}

  /// Cuts the tokens into examples of the full length; only the last may be shorter. Each token but the first is a
  /// target once.
  void add_stream(std::span<const lm::Token> tokens);
  /// Adds one example, whose targets are the tokens from `first_target` on. If it is too long it loses its start, and
  /// the result is false.
  bool add_whole(std::span<const lm::Token> tokens, std::size_t first_target);

  /// Adds the tensors SPLIT.tokens and SPLIT.spans.
  void store(Split split, Tensors& tensors) const;
  static std::int64_t count(Split split, const Tensors& tensors);
  /// Shorter examples are padded at the end, where causal attention hides the padding from them.
  static Batch batch(Split split, const Tensors& tensors, std::span<const std::int64_t> examples);

 private:
  std::int64_t context_length_;
  std::vector<std::int32_t> tokens_;
  std::vector<std::int64_t> spans_;  // For each example the places of its first token, its first target, and its end.
};

}  // namespace ladon::train
