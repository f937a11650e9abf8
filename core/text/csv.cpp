#include "core/text/csv.h"

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::text {
namespace {

bool looks_like_formula(std::string_view content) { return !content.empty() && is_one_of(content[0], "=+-@\t\r"); }

/// Removes `c` from the front of `rest`, if it is there.
bool skip(std::string_view& rest, char c) {
  const bool is_next = rest.starts_with(c);
  if (is_next) rest.remove_prefix(1);
  return is_next;
}

/// Removes and returns all that comes before `stop`, or before the end.
std::string_view take_until(std::string_view& rest, char stop) {
  const std::string_view taken = rest.substr(0, rest.find(stop));
  rest.remove_prefix(taken.size());
  return taken;
}

}  // namespace

std::vector<std::string> CsvReader::next() {
  std::string_view rest;
  while (rest.empty()) {
    if (!next_line(rest)) return {};
  }
  row_line_ = lines_.number();

  std::vector<std::string> cells;
  do {
    cells.push_back(take_cell(rest));
  } while (skip(rest, delimiter_));
  if (!rest.empty()) throw ReadError(place() + ": there is text after a cell's closing quote");
  return cells;
}

std::string CsvReader::place() const { return fmt::format("{}:{}", lines_.name(), row_line_); }

bool CsvReader::next_line(std::string_view& line) {
  const std::optional<Line> next = lines_.next();
  if (!next) return false;
  line = next->text;
  has_line_end_ = !next->end.empty();
  return true;
}

std::string CsvReader::take_cell(std::string_view& rest) {
  const auto skip_spaces = [this](std::string_view& text) {
    while (delimiter_ != ' ' && text.starts_with(' ')) text.remove_prefix(1);
  };
  std::string_view quoted = rest;
  skip_spaces(quoted);
  if (!skip(quoted, '"')) return std::string(take_until(rest, delimiter_));
  rest = quoted;
  std::string cell = take_quoted_cell(rest);
  skip_spaces(rest);
  return cell;
}

std::string CsvReader::take_quoted_cell(std::string_view& rest) {
  std::string cell;
  while (true) {
    cell += take_until(rest, '"');
    if (skip(rest, '"')) {
      if (!skip(rest, '"')) return cell;
      cell += '"';
    } else {
      if (!next_line(rest)) throw ReadError(place() + ": a cell's quote is never closed");
      cell += '\n';
    }
  }
}

std::string csv_cell(std::string_view content) {
  std::string cell = (looks_like_formula(content) ? "'" : "") + std::string(content);
  if (cell.find_first_of(",\"\n\r") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && looks_like_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace ladon::text
