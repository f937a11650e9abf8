#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <ladon/error.h>

#include "core/text/csv.h"
#include "plugins/train/data/table/cells.h"

namespace ladon::train::table {

/// The header and the rows of a CSV file as a spreadsheet or a script saved it. A title above the header, empty rows,
/// empty cells at a row's end, and the header's repeats in joined files are left out. Every cell is clean.
///
/// Faults are thrown as Error or as text::ReadError, and name the file and the line.
class CsvFile {
 public:
  /// Finds the header, which is the first row with the column `known_column`. If `delimiter` is a comma and gives no
  /// such row, then ';', a tab and '|' are tried.
  CsvFile(std::filesystem::path file, char delimiter, const std::string& known_column);

  const Names& header() const { return layout_.header; }
  /// The place of the one column with this name, or else with this name in another letter case.
  std::size_t column(const std::string& name) const;
  /// What was found out about the file, for the log.
  Names describe_layout() const;

  /// Moves to the next row, and returns false at the end.
  bool next();
  /// Goes back to before the first row.
  void rewind();
  /// It has a cell for each column of the header.
  const Names& row() const { return row_; }
  std::size_t line() const { return reader_->line(); }

  /// "FILE:LINE: MESSAGE".
  std::string at(std::size_t line, std::string_view message) const;
  Error error(std::size_t line, std::string_view message, Names notes = {}) const;
  std::size_t header_line() const { return layout_.line; }

 private:
  struct Layout {
    char delimiter = ',';
    Names header;
    std::size_t line = 1;
    bool has_title = false;
  };

  Layout find_layout(const std::string& known_column) const;
  void check_width() const;
  void check_for_totals();

  std::filesystem::path file_;
  char asked_delimiter_;
  Layout layout_;
  std::optional<text::CsvReader> reader_;
  Names row_;
  std::size_t totals_seen_ = 0;
  std::optional<std::size_t> totals_line_;  // Set while the latest row is the only one that is labelled as a total.
};

}  // namespace ladon::train::table
