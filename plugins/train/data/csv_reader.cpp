#include "plugins/train/data/csv_reader.h"

#include <algorithm>

#include <fmt/format.h>

#include "plugins/train/data/source_files.h"

namespace ladon::train {

CsvReader::CsvReader(std::filesystem::path file, char delimiter)
    : file_(std::move(file)), delimiter_(delimiter), text_(read_text(file_)) {}

std::vector<std::string> CsvReader::next() {
  while (skip_line_end()) continue;
  std::vector<std::string> cells;
  if (position_ == text_.size()) return cells;

  row_line_ = line_;
  const std::string stops{delimiter_, '\r', '\n'};
  do {
    if (skip("\"")) {
      cells.push_back(quoted_cell());
    } else {
      const std::size_t end = std::min(text_.find_first_of(stops, position_), text_.size());
      cells.push_back(text_.substr(position_, end - position_));
      position_ = end;
    }
  } while (skip({&delimiter_, 1}));
  if (!skip_line_end() && position_ < text_.size()) throw error("there is text after a cell's closing quote");
  return cells;
}

Error CsvReader::error(std::string_view message, std::vector<std::string> notes) const {
  Diagnostic diagnostic{.message = fmt::format("{}:{}: {}", file_.string(), row_line_, message)};
  diagnostic.notes = std::move(notes);
  return Error(std::move(diagnostic));
}

bool CsvReader::skip(std::string_view text) {
  const bool is_next = std::string_view(text_).substr(position_).starts_with(text);
  if (is_next) position_ += text.size();
  return is_next;
}

bool CsvReader::skip_line_end() {
  const bool is_next = skip("\r\n") || skip("\n") || skip("\r");
  if (is_next) ++line_;
  return is_next;
}

std::string CsvReader::quoted_cell() {
  std::string cell;
  while (position_ < text_.size()) {
    if (skip("\"\"")) {
      cell += '"';
    } else if (skip("\"")) {
      return cell;
    } else {
      cell += skip_line_end() ? '\n' : text_[position_++];
    }
  }
  throw error("a cell's quote is never closed");
}

}  // namespace ladon::train
