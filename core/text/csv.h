#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/lines.h"

namespace ladon::text {

/// Reads CSV row by row, as RFC 4180 defines it: a cell in double quotes may hold delimiters, line breaks and doubled
/// quotes. Empty lines and spaces outside a cell's quotes are skipped, and a line break inside a cell becomes "\n".
///
///     CsvReader reader{LineReader(file)};
///     for (auto row = reader.next(); !row.empty(); row = reader.next()) use(row);
class CsvReader {
 public:
  explicit CsvReader(LineReader lines, char delimiter = ',') : lines_(std::move(lines)), delimiter_(delimiter) {}

  /// The cells of the next row, or no cells at the end. Throws ReadError for a misplaced or unclosed quote.
  std::vector<std::string> next();

  /// "FILE:LINE" of the row that was read last. A row of several lines is at its first.
  std::string place() const;
  std::size_t line() const { return row_line_; }
  /// Whether a line break followed that row. A row without one may still be being written.
  bool has_line_end() const { return has_line_end_; }

 private:
  bool next_line(std::string_view& line);
  std::string take_cell(std::string_view& rest);
  std::string take_quoted_cell(std::string_view& rest);

  LineReader lines_;
  char delimiter_;
  std::size_t row_line_ = 1;
  bool has_line_end_ = false;
};

/// `content` as a cell of comma-separated text, in quotes if it needs them. Text that a spreadsheet would run as a
/// formula gets an apostrophe in front, so write numbers without this function.
std::string csv_cell(std::string_view content);
/// A cell that was read back, without the apostrophe that `csv_cell` put before a formula.
std::string_view without_formula_guard(std::string_view cell);

}  // namespace ladon::text
