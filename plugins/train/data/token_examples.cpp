#include "plugins/train/data/token_examples.h"

#include <algorithm>

#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>

#include "plugins/train/data/source_files.h"

namespace ladon::train {

void TokenExamples::add_stream(std::span<const lm::Token> tokens) {
  const std::int64_t start = std::ssize(tokens_);
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  const std::int64_t end = std::ssize(tokens_);
  for (std::int64_t first = start; first + 1 < end; first += context_length_) {
    spans_.insert(spans_.end(), {first, first + 1, std::min(first + context_length_ + 1, end)});
  }
}

bool TokenExamples::add_whole(std::span<const lm::Token> tokens, std::size_t first_target) {
  const std::int64_t cut = std::max<std::int64_t>(0, std::ssize(tokens) - context_length_ - 1);
  const std::int64_t first = std::ssize(tokens_);
  const std::int64_t target = first + std::max<std::int64_t>(1, static_cast<std::int64_t>(first_target) - cut);
  tokens_.insert(tokens_.end(), tokens.begin() + cut, tokens.end());
  if (target < std::ssize(tokens_)) spans_.insert(spans_.end(), {first, target, std::ssize(tokens_)});
  return cut == 0;
}

void TokenExamples::store(Split split, Tensors& tensors) const {
  tensors[tensor_name(split, "tokens")] = at::tensor(tokens_, at::kInt);
  tensors[tensor_name(split, "spans")] = at::tensor(spans_, at::kLong).view({std::ssize(spans_) / 3, 3});
}

std::int64_t TokenExamples::count(Split split, const Tensors& tensors) {
  const auto spans = tensors.find(tensor_name(split, "spans"));
  return spans == tensors.end() ? 0 : spans->second.size(0);
}

Batch TokenExamples::batch(Split split, const Tensors& tensors, std::span<const std::int64_t> examples) {
  const auto* tokens = tensors.at(tensor_name(split, "tokens")).const_data_ptr<std::int32_t>();
  const auto spans = tensors.at(tensor_name(split, "spans")).accessor<std::int64_t, 2>();
  std::int64_t length = 0;
  for (const std::int64_t example : examples) length = std::max(length, spans[example][2] - spans[example][0] - 1);

  const at::Tensor inputs = at::full({std::ssize(examples), length}, 0, at::kLong);
  const at::Tensor targets = at::full({std::ssize(examples), length}, no_target, at::kLong);
  for (std::int64_t row = 0; const std::int64_t example : examples) {
    const std::int64_t first = spans[example][0];
    const std::int64_t target = spans[example][1];
    const std::int64_t end = spans[example][2];
    std::copy(tokens + first, tokens + end - 1, inputs.data_ptr<std::int64_t>() + row * length);
    std::copy(tokens + target, tokens + end, targets.data_ptr<std::int64_t>() + row * length + (target - first - 1));
    ++row;
  }
  return {inputs, targets};
}

}  // namespace ladon::train
