#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "plugins/train/data/table/columns.h"
#include "plugins/train/data/table/csv_file.h"
#include "plugins/train/data/table/settings.h"

namespace ladon::train::table {

/// A file's rows before they are scaled. Each has a number for each feature and then one for the target. A category or
/// a class is its number, and a missing cell or an unknown category is NaN.
struct Rows {
  std::size_t width = 0;
  std::vector<double> values;

  std::size_t size() const { return values.size() / width; }
  std::span<const double> operator[](std::size_t row) const { return std::span(values).subspan(row * width, width); }
};

/// Reads the rest of the file. A row without a target is skipped, with a warning.
Rows read_rows(CsvFile& file, const Columns& columns, const Settings& settings, Remarks& remarks);

}  // namespace ladon::train::table
