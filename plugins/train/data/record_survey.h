#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "plugins/train/data/spool.h"

namespace ladon::train {

/// Finds the records of a file that have the same text. It knows a text by 128 bits of hashes, and sorts those in an
/// unnamed file, so that it needs only a few bits of memory for each record.
class RecordSurvey {
 public:
  /// One flag for each record, in the order of the file.
  struct Marks {
    std::vector<bool> is_repeat;  ///< An earlier record has the same text and completion.
    std::vector<bool> is_held_out;
    std::size_t texts = 0;  ///< How many different ones there are.
  };
  /// Marks which of so many texts are held out. They are numbered in the order of their first records.
  using ChooseTexts = std::function<std::vector<bool>(std::size_t count)>;

  explicit RecordSurvey(const std::filesystem::path& folder) : entries_(open_unnamed_file(folder)) {}

  void add(std::string_view text, std::string_view completion);
  Marks finish(const ChooseTexts& choose_held_out);

 private:
  struct Entry {
    auto operator<=>(const Entry&) const = default;

    std::array<std::uint64_t, 2> text;
    std::array<std::uint64_t, 2> completion;
    std::size_t record;
  };

  Spool entries_;
  std::size_t records_ = 0;
};

}  // namespace ladon::train
