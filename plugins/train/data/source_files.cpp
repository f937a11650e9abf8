#include "plugins/train/data/source_files.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/job.h>

#include "core/text/lines.h"
#include "plugins/digest/digest.h"
#include "plugins/train/sampler.h"
#include "plugins/train/split_name.h"

namespace ladon::train {
namespace {

namespace fs = std::filesystem;

// Raise it when the same files and settings give other tensors. It names the cache's entries, and is no part of the
// fingerprint, by which a run knows its data again.
constexpr int preprocessing_version = 2;
constexpr int fingerprint_version = 1;

}  // namespace

void describe(Fields& field, SourceFiles& files) {
  field("train", files.train).help("The file to train on").required();
  field("validation", files.validation).help("The file to validate on; null: a part of the training file");
  field("test", files.test).help("The file to test on; null: no test");
  field("validation_fraction", files.validation_fraction)
      .help("The part of the training file that is held out, if there is no validation file")
      .min(0)
      .below(1);
  field.check([&files] {
    for (const auto& [split, file] : files.by_split()) {
      if (fs::is_regular_file(file)) continue;
      throw ArgumentError(name_of(split), fs::is_directory(file)
                                              ? fmt::format("'{}' is a folder; expected a file", file.string())
                                              : fmt::format("there is no file '{}'", file.string()));
    }
  });
}

std::map<Split, fs::path> SourceFiles::by_split() const {
  std::map<Split, fs::path> files{{Split::train, train}};
  if (validation) files[Split::validation] = *validation;
  if (test) files[Split::test] = *test;
  return files;
}

void SourceFiles::declare() const {
  for (const auto& [split, file] : by_split()) declare_data(file);
}

std::string SourceFiles::fingerprint(const List& recipe) const {
  Map contents;
  for (const auto& [split, file] : by_split()) contents.set(name_of(split), sha256_of_file(file));
  return sha256(to_json(List{fingerprint_version, contents, validation ? 0 : validation_fraction, recipe}));
}

std::size_t SourceFiles::held_out(std::size_t count) const {
  if (!holds_out() || count < 2) return 0;
  const auto wanted = static_cast<std::size_t>(std::llround(validation_fraction * static_cast<double>(count)));
  return std::clamp<std::size_t>(wanted, 1, count - 1);
}

std::vector<bool> SourceFiles::choose_held_out(std::size_t count) const {
  std::vector<std::int64_t> chosen = permutation(static_cast<std::int64_t>(count), /*seed=*/0);
  chosen.resize(held_out(count));
  std::vector<bool> is_held_out(count);
  for (const std::int64_t item : chosen) is_held_out[static_cast<std::size_t>(item)] = true;
  return is_held_out;
}

bool SourceFiles::is_far_from_fraction(std::size_t held, std::size_t count) const {
  const auto are_far = [](std::size_t left, std::size_t right) { return left > 2 * right + 1 || right > 2 * left + 1; };
  const std::size_t wanted = held_out(count);
  return are_far(held, wanted) || are_far(count - held, count - wanted);
}

Tensors read_or_reuse(DataCache& cache, const std::string& fingerprint, const std::function<Tensors()>& read_files) {
  try {
    return cache.get(sha256(fmt::format("{} {}", preprocessing_version, fingerprint)), read_files);
  } catch (const text::ReadError& error) {
    throw Error(error.what());
  }
}

std::string tensor_name(Split split, std::string_view what) { return fmt::format("{}.{}", name_of(split), what); }

}  // namespace ladon::train
