#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "plugins/train/data/table/cells.h"

namespace ladon::train::table {

/// How CSV files become examples. The target ladon.train.Csv explains each member.
struct Settings {
  std::string target;
  bool classifies = false;
  std::optional<Names> features;
  Names ignore;
  Names categorical;
  std::optional<Names> missing;
  char delimiter = ',';
  std::optional<char> decimal_mark;
  bool standardize = true;

  bool is_missing(const std::string& cell) const {
    constexpr std::array<std::string_view, 13> usual{"NA",   "N/A",  "n/a",  "NaN",  "nan", "NAN", "-nan",
                                                     "null", "NULL", "#N/A", "<NA>", "\\N", "?"};
    return cell.empty() || (missing ? std::ranges::count(*missing, cell) : std::ranges::count(usual, cell)) > 0;
  }
};

/// Lines for the log on what was made of the files.
struct Remarks {
  Names notes;
  Names warnings;
};

}  // namespace ladon::train::table
