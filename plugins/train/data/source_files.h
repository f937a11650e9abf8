#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <ladon/fields.h>
#include <ladon/train/data.h>

namespace ladon::train {

/// The files that data is read from.
struct SourceFiles {
  std::filesystem::path train;
  std::optional<std::filesystem::path> validation;
  std::optional<std::filesystem::path> test;
  double validation_fraction = 0.1;

  std::map<Split, std::filesystem::path> by_split() const;
  /// Covers the files' content, the share that is held out, and `recipe`, which is all else that shapes the examples.
  std::string fingerprint(const List& recipe) const;

  /// How many of the training file's `count` items become the validation split: none if that has its own file, and
  /// otherwise at least one, unless the fraction is 0 or no other would be left.
  std::size_t held_out(std::size_t count) const;
  /// Which ones. They are scattered, since files are often sorted, and are the same under every seed.
  std::vector<bool> choose_held_out(std::size_t count) const;
};

void describe(Fields& field, SourceFiles& files);

/// A UTF-8 file's text, without its byte order mark.
std::string read_text(const std::filesystem::path& file);

/// The name of one of a split's tensors, such as "train.inputs".
std::string tensor_name(Split split, std::string_view what);

}  // namespace ladon::train
