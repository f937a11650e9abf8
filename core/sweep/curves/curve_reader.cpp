#include "core/sweep/curves/curve_reader.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/text/csv.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// How many rows are looked at to find the header, and then to learn how the file writes its numbers.
constexpr std::size_t most_title_rows = 50;
constexpr std::size_t surveyed_rows = 1000;

/// The names of a column that counts steps, the likeliest first.
constexpr auto step_names = std::to_array<std::string_view>(
    {"step", "_step", "global_step", "trainer/global_step", "steps", "iteration", "iter", "epoch"});

/// The rows of a table, with their cells trimmed, without empty cells at their ends, and without the empty rows.
class Rows {
 public:
  Rows(text::LineReader lines, char separator) : reader_(std::move(lines), separator) {}

  std::vector<std::string> next() {
    for (std::vector<std::string> cells = reader_.next(); !cells.empty(); cells = reader_.next()) {
      for (std::string& cell : cells) cell = std::string(text::trim(cell));
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      if (!cells.empty()) return cells;
    }
    return {};
  }
  void skip(std::size_t rows) {
    for (; rows > 0; --rows) next();
  }
  const text::CsvReader& reader() const { return reader_; }

 private:
  text::CsvReader reader_;
};

std::optional<std::size_t> find_step_column(const std::vector<std::string>& names, const std::string& chosen) {
  if (const auto found = std::ranges::find(names, chosen); !chosen.empty() && found != names.end())
    return static_cast<std::size_t>(found - names.begin());
  for (const std::string_view step : step_names) {
    const auto found = std::ranges::find(names, step, [](const std::string& name) {
      // NumPy's savetxt writes the header as a comment.
      return text::replace_all(text::lower(name.substr(std::min(name.find_first_not_of("# "), name.size()))), " ", "_");
    });
    if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  }
  return std::nullopt;
}

struct Header {
  char separator = ',';
  std::size_t row = 0;
  std::vector<std::string> names;

  /// A header that names a step is preferred, and then the widest.
  auto merit() const { return std::pair(find_step_column(names, "").has_value(), names.size()); }
};

/// Throws ReadError if the file cannot be read under any separator.
std::optional<Header> find_header(const CurveReader::Open& open) {
  std::optional<Header> best;
  std::optional<text::ReadError> first_error;
  for (const char separator : {',', ';', '\t', '|'}) {
    try {
      Rows rows(open(), separator);
      for (std::size_t row = 0; row < most_title_rows; ++row) {
        const Header header{separator, row, rows.next()};
        const bool has_numbers = std::ranges::any_of(header.names, resembles_number);
        if (header.names.size() < 2 || (has_numbers && !header.merit().first)) continue;
        if (!best || header.merit() > best->merit()) best = header;
        if (header.merit().first && !has_numbers) break;
      }
    } catch (const text::ReadError& error) {
      if (!first_error) first_error = error;
    }
  }
  if (!best && first_error) throw text::ReadError(*first_error);
  return best;
}

bool has_ambiguous_point(const std::string& cell) {
  return text::is_one_of('.', cell) && resembles_number(cell) && decimal_mark_of(cell) == DecimalMark::unknown;
}

/// What the first rows tell about the rest.
struct Survey {
  Survey(const CurveReader::Open& open, const Header& header) {
    std::set<DecimalMark> marks;
    std::vector<std::string> first_cells;
    std::string two_readings;
    try {
      Rows rows(open(), header.separator);
      rows.skip(header.row + 1);
      for (std::vector<std::string> cells = rows.next(); !cells.empty() && first_cells.size() < surveyed_rows;
           cells = rows.next()) {
        for (const std::string& cell : cells) {
          marks.insert(decimal_mark_of(cell));
          if (two_readings.empty() && has_ambiguous_point(cell))
            two_readings =
                fmt::format("{}: the point in '{}' may mark decimals or thousands", rows.reader().place(), cell);
        }
        first_cells.push_back(cells[0]);
      }
    } catch (const text::ReadError&) {  // NOLINT(bugprone-empty-catch): it is reported when the rows are read.
    }
    marks.erase(DecimalMark::unknown);
    if (marks.size() == 1) mark = *marks.begin();
    // Decimal commas are usual only beside another separator. Between commas, "64,32" is more likely a list.
    const bool is_comma_separated = header.separator == ',';
    if (!two_readings.empty() && (is_comma_separated ? mark == DecimalMark::comma : mark == DecimalMark::unknown)) {
      mark = DecimalMark::unknown;
      doubt = two_readings;
    }

    std::vector<double> numbers;
    for (const std::string& cell : first_cells) {
      if (const std::optional<double> number = read_metric(cell, mark)) numbers.push_back(*number);
    }
    can_first_column_count = numbers.empty() == first_cells.empty() && std::ranges::is_sorted(numbers);
  }

  DecimalMark mark = DecimalMark::unknown;
  std::string doubt;  // A cell that the other cells leave with two readings.
  bool can_first_column_count = false;
};

bool means_no_value(const std::string& cell) {
  constexpr auto words = std::to_array<std::string_view>({"", "-", "na", "n/a", "#n/a", "<na>", "none", "null"});
  return std::ranges::count(words, text::lower(cell)) > 0;
}

/// pandas writes its index without a name, and calls such a column "Unnamed: 0" when it reads the file back.
bool is_unnamed(const std::string& name) { return name.empty() || name.starts_with("Unnamed: "); }

std::string fault_in(const std::string& place, const std::string& name, const std::string& cell) {
  const std::string where = fmt::format("{}: {} is '{}'", place, name, text::shorten(cell, 40));
  return where + (resembles_number(cell) ? ", whose comma may mark decimals or thousands; write it without a comma"
                                         : ", which is no number");
}

}  // namespace

std::optional<CurveReader> CurveReader::survey(const Open& open, std::string step_name) {
  const std::optional<Header> header = find_header(open);
  if (!header) return std::nullopt;
  const Survey survey(open, *header);
  CurveReader reader;
  reader.separator_ = header->separator;
  reader.rows_to_skip_ = header->row + 1;
  reader.mark_ = survey.mark;
  reader.can_first_column_count_ = survey.can_first_column_count;
  reader.step_name_ = std::move(step_name);
  reader.use_header(header->names);
  if (!survey.doubt.empty())
    reader.warn(survey.doubt, "the report takes it for decimals; write thousands without a point");
  if (!reader.step_column_) {
    Rows rows(open(), header->separator);
    rows.skip(header->row + 1);
    reader.warn(
        fmt::format("{}: no column is named 'step', and the first does not count upwards", rows.reader().place()),
        "the report draws the curves against the number of the row");
  }
  return reader;
}

bool CurveReader::read(text::LineReader lines, bool is_complete, const Visitor& visit) try {
  Rows rows(std::move(lines), separator_);
  const Place place = [&] { return rows.reader().place(); };
  for (std::vector<std::string> cells = rows.next(); !cells.empty(); cells = rows.next()) {
    if (rows_to_skip_ > 0) {
      --rows_to_skip_;
    } else if (is_complete || rows.reader().has_line_end()) {
      add_row(cells, place, visit);
    }
  }
  return true;
} catch (const text::ReadError& error) {
  warn(error.what(), "the report's curves leave out the rest of this file");
  return false;
}

std::vector<std::string> CurveReader::take_warnings() && {
  for (const Column& column : columns_) {
    if (!column.first_fault.empty() && (column.has_numbers || column.has_ambiguous_cell))
      warn(column.first_fault, "the report's curves leave out such cells");
  }
  return std::move(warnings_);
}

/// A program that appends to its file when it is resumed may write a header again, even another one.
void CurveReader::use_header(const std::vector<std::string>& names) {
  names_ = names;
  step_column_ = find_step_column(names, step_name_);
  if (!step_column_ && can_first_column_count_) step_column_ = 0;
  column_of_.assign(names.size(), std::nullopt);
  std::set<std::string> taken;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i == step_column_ || is_unnamed(names[i])) continue;
    const std::string written = text::to_utf8(text::code_points(text::without_formula_guard(names[i])));
    std::string name = written;
    for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{} ({})", written, number);
    column_of_[i] = static_cast<std::size_t>(std::ranges::find(columns_, name, &Column::name) - columns_.begin());
    if (column_of_[i] == columns_.size()) columns_.push_back({name});
  }
}

void CurveReader::add_row(std::vector<std::string>& cells, const Place& place, const Visitor& visit) {
  constexpr const char* consequence = "the report's curves leave out such rows";
  if (std::ranges::none_of(cells, resembles_number) && (cells == names_ || find_step_column(cells, step_name_)))
    return use_header(cells);
  if (cells.size() == 1 && cells[0].starts_with('#')) return;
  if (cells.size() > names_.size()) {
    return warn(fmt::format("{}: the row has {} cells, and the header {}", place(), cells.size(), names_.size()),
                consequence);
  }
  cells.resize(names_.size());
  ++row_number_;
  const double step = step_column_ ? read_metric(cells[*step_column_], mark_).value_or(NAN) : row_number_;
  if (!std::isfinite(step)) return warn(fault_in(place(), "the step", cells[*step_column_]), consequence);

  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!column_of_[i]) continue;
    Column& column = columns_[*column_of_[i]];
    if (const std::optional<double> value = read_metric(cells[i], mark_)) {
      column.has_numbers = column.has_numbers || std::isfinite(*value);
      visit(*column_of_[i], {step, *value});
    } else if (column.first_fault.empty() && !means_no_value(cells[i])) {
      column.first_fault = fault_in(place(), column.name, cells[i]);
      column.has_ambiguous_cell = resembles_number(cells[i]);
    }
  }
}

void CurveReader::warn(const std::string& fault, const std::string& consequence) {
  if (consequences_.insert(consequence).second) warnings_.push_back(text::printable(fault) + "\n  " + consequence);
}

}  // namespace ladon
