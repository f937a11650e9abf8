#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/error.h>

namespace ladon::train {

/// Reads the rows of a CSV file as RFC 4180 has them: a cell in double quotes may hold delimiters, line ends and
/// doubled quotes. Lines may end in LF, CRLF or CR, and empty ones are skipped.
class CsvReader {
 public:
  CsvReader(std::filesystem::path file, char delimiter);

  /// The next row's cells; none at the end.
  std::vector<std::string> next();
  /// An error about the row that was read last.
  Error error(std::string_view message, std::vector<std::string> notes = {}) const;

 private:
  bool skip(std::string_view text);
  bool skip_line_end();
  std::string quoted_cell();

  std::filesystem::path file_;
  char delimiter_;
  std::string text_;
  std::size_t position_ = 0;
  std::size_t line_ = 1;
  std::size_t row_line_ = 1;
};

}  // namespace ladon::train
