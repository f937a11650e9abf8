#include "plugins/train/data/token_file.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include <ATen/ops/full.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/error.h>

#include "plugins/digest/digest.h"
#include "plugins/train/split_name.h"

namespace ladon::train {
namespace {

constexpr std::uint64_t checksum_digits = 64;

std::string checksum_of_start(const Descriptor& file, std::uint64_t size) {
  Digest digest(Digest::Algorithm::sha256);
  read_blocks(file, size, [&](std::string_view block) { digest.add(block); });
  return digest.finish();
}

template <class Stored>
void write_tokens_as(Spool& spool, std::span<const lm::Token> tokens) {
  const std::vector<Stored> stored(tokens.begin(), tokens.end());
  spool.write({reinterpret_cast<const char*>(stored.data()), stored.size() * sizeof(Stored)});
}

}  // namespace

std::optional<TokenFile> TokenFile::open(const Descriptor& file) {
  std::uint64_t index_size = 0;
  const off_t size = lseek(file.number(), 0, SEEK_END);
  if (std::cmp_less(size, sizeof index_size + checksum_digits)) return std::nullopt;
  const std::uint64_t checked = static_cast<std::uint64_t>(size) - checksum_digits;
  Mapping mapping(file, checked + checksum_digits, Mapping::Access::read);
  const char* bytes = mapping.array<const char>(0, checked + checksum_digits).data();
  if (checksum_of_start(file, checked) != std::string_view(bytes + checked, checksum_digits)) return std::nullopt;
  const char* index_end = bytes + checked - sizeof index_size;
  std::memcpy(&index_size, index_end, sizeof index_size);
  return TokenFile(std::move(mapping), {index_end - index_size, index_size});
}

TokenFile::TokenFile(Mapping mapping, std::string_view index) : mapping_(std::move(mapping)) {
  const nlohmann::json root = nlohmann::json::parse(index);
  root.at("context_length").get_to(context_length_);
  root.at("is_wide").get_to(is_wide_);
  root.at("counts").get_to(counts_);
  for (const Split split : all_splits) {
    const auto entry = root.find(name_of(split));
    if (entry == root.end()) continue;
    Section& section = sections_[split];
    entry->at("tokens_offset").get_to(section.tokens_offset);
    entry->at("tokens").get_to(section.tokens);
    if (!entry->contains("spans")) continue;
    entry->at("spans_offset").get_to(section.spans_offset);
    section.spans = entry->at("spans").get<std::int64_t>();
    if (entry->contains("mask_offset")) section.mask_offset = entry->at("mask_offset").get<std::uint64_t>();
  }
}

std::int64_t TokenFile::examples(Split split) const {
  if (!sections_.contains(split)) return 0;
  const Section& section = sections_.at(split);
  return section.spans.value_or(section.tokens < 2 ? 0 : (section.tokens - 2) / context_length_ + 1);
}

TokenSpan TokenFile::span_of(const Section& section, std::int64_t example) const {
  if (section.spans) return mapping_.array<const TokenSpan>(section.spans_offset, *section.spans)[example];
  const std::int64_t first = example * context_length_;
  return {first, first + 1, std::min(first + context_length_ + 1, section.tokens)};
}

Batch TokenFile::batch(Split split, std::span<const std::int64_t> examples) const {
  const Section& section = sections_.at(split);
  std::int64_t length = 0;
  for (const std::int64_t example : examples) {
    const TokenSpan span = span_of(section, example);
    length = std::max(length, span.end - span.first - 1);
  }

  const at::Tensor inputs = at::full({std::ssize(examples), length}, 0, at::kLong);
  const at::Tensor targets = at::full({std::ssize(examples), length}, no_target, at::kLong);
  const char* mask =
      section.mask_offset ? mapping_.array<const char>(*section.mask_offset, section.tokens).data() : nullptr;
  const auto fill_from = [&](const auto* tokens) {
    for (std::int64_t row = 0; const std::int64_t example : examples) {
      const auto [first, target, end] = span_of(section, example);
      std::copy(tokens + first, tokens + end - 1, inputs.data_ptr<std::int64_t>() + row * length);
      std::int64_t* const row_targets = targets.data_ptr<std::int64_t>() + row * length;
      for (std::int64_t at = target; at < end; ++at) {
        if (mask == nullptr || mask[at] != 0) row_targets[at - first - 1] = tokens[at];
      }
      ++row;
    }
  };
  is_wide_ ? fill_from(mapping_.array<const std::int32_t>(section.tokens_offset, section.tokens).data())
           : fill_from(mapping_.array<const std::uint16_t>(section.tokens_offset, section.tokens).data());
  return {inputs, targets};
}

TokenWriter::TokenWriter(Descriptor file, std::filesystem::path folder, Shape shape)
    : folder_(std::move(folder)), shape_(shape) {
  parts_.emplace(Split::train, Part{.tokens = Spool(std::move(file))});
}

TokenWriter::Part& TokenWriter::part_of(Split split) {
  if (!parts_.contains(split)) parts_.emplace(split, Part{.tokens = Spool(open_unnamed_file(folder_))});
  return parts_.at(split);
}

std::optional<lm::Token> TokenWriter::last_token(Split split) const {
  return tokens(split) > 0 ? std::optional(parts_.at(split).last) : std::nullopt;
}

void TokenWriter::add_packed(Split split, std::span<const lm::Token> tokens) {
  if (tokens.empty()) return;
  for (const lm::Token token : tokens) {
    if (token >= 0 && token < shape_.vocabulary) continue;
    throw Error(fmt::format("the tokenizer gave the token {}, but its vocabulary has {}", token, shape_.vocabulary));
  }
  Part& part = part_of(split);
  is_wide() ? write_tokens_as<std::int32_t>(part.tokens, tokens) : write_tokens_as<std::uint16_t>(part.tokens, tokens);
  part.count += std::ssize(tokens);
  part.last = tokens.back();
}

bool TokenWriter::add_whole(Split split, std::span<const lm::Token> tokens, std::size_t first_target) {
  Part& part = part_of(split);
  if (!part.spans) part.spans.emplace(open_unnamed_file(folder_));
  const std::int64_t cut = std::max<std::int64_t>(0, std::ssize(tokens) - shape_.context_length - 1);
  const std::int64_t first = part.count;
  const std::int64_t target = first + std::max<std::int64_t>(1, static_cast<std::int64_t>(first_target) - cut);
  add_packed(split, tokens.subspan(static_cast<std::size_t>(cut)));
  if (target < part.count) part.spans->write_value(TokenSpan{first, target, part.count});
  return cut == 0;
}

bool TokenWriter::add_masked(Split split, std::span<const lm::Token> tokens, std::string_view mask) {
  Part& part = part_of(split);
  if (!part.mask) part.mask.emplace(open_unnamed_file(folder_));
  const std::int64_t before = part.count;
  const bool is_whole = add_whole(split, tokens, 1);
  part.mask->write(mask.substr(mask.size() - static_cast<std::size_t>(part.count - before)));
  return is_whole;
}

TokenFile TokenWriter::finish() {
  Spool& file = parts_.at(Split::train).tokens;
  const auto append = [&](Spool& spool) {
    file.write(std::string(-file.size() % alignof(TokenSpan), '\0'));
    const std::uint64_t offset = file.size();
    read_blocks(spool.flush(), spool.size(), [&](std::string_view block) { file.write(block); });
    return offset;
  };
  nlohmann::json root{{"context_length", shape_.context_length}, {"is_wide", is_wide()}, {"counts", counts_}};
  for (auto& [split, part] : parts_) {
    nlohmann::json& entry = root[name_of(split)];
    entry["tokens_offset"] = split == Split::train ? 0 : append(part.tokens);
    entry["tokens"] = split == Split::train ? part.count - held_out_ : part.count;
    if (!part.spans) continue;
    entry["spans_offset"] = append(*part.spans);
    entry["spans"] = part.spans->size() / sizeof(TokenSpan);
    if (part.mask) entry["mask_offset"] = append(*part.mask);
  }
  if (held_out_ > 0) {
    // The last training token is the input from which the first of these is predicted.
    const std::int64_t first = tokens(Split::train) - held_out_ - 1;
    root[name_of(Split::validation)] = {{"tokens_offset", first * (is_wide() ? 4 : 2)}, {"tokens", held_out_ + 1}};
  }

  const std::string index = root.dump();
  file.write(index);
  file.write_value(std::uint64_t{index.size()});
  file.write(checksum_of_start(file.flush(), file.size()));
  return {Mapping(file.flush(), file.size(), Mapping::Access::read), index};
}

}  // namespace ladon::train
