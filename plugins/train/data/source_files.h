#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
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
  /// Makes the files part of the job's identity.
  void declare() const;
  /// A digest of the files' content, of the share that is held out, and of `recipe`: the other settings that shape the
  /// examples.
  std::string fingerprint(const List& recipe) const;

  /// Whether the validation's examples come from the training file.
  bool holds_out() const { return !validation && validation_fraction > 0; }
  /// How many of the training file's `count` items are held out for validation. It is 0 if there is a validation file
  /// or the fraction is 0. Otherwise at least one item is held out, provided that one is left to train on.
  std::size_t held_out(std::size_t count) const;
  /// Marks the items that are held out. They are scattered, since files are often sorted, and no seed changes them.
  std::vector<bool> choose_held_out(std::size_t count) const;
  /// Whether holding out `held` of `count` items misses the size of either side by more than a factor of 2 and one
  /// item.
  bool is_far_from_fraction(std::size_t held, std::size_t count) const;
};

void describe(Fields& field, SourceFiles& files);

/// The tensors that the cache has under `fingerprint`, or else those that `read_files` makes. A text::ReadError from
/// there is thrown as an Error.
Tensors read_or_reuse(DataCache& cache, const std::string& fingerprint, const std::function<Tensors()>& read_files);

/// The name of one of a split's tensors, such as "train.inputs".
std::string tensor_name(Split split, std::string_view what);

}  // namespace ladon::train
