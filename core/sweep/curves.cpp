#include "core/sweep/curves.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "core/job/metric_text.h"
#include "core/text/csv.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Cells = std::vector<std::string>;

/// How many rows are looked at to find the header, and then to learn how the file writes its numbers.
constexpr std::size_t most_title_rows = 50;
constexpr std::size_t surveyed_rows = 1000;

/// The names of a column that counts steps, the likeliest first.
constexpr auto step_names = std::to_array<std::string_view>(
    {"step", "_step", "global_step", "trainer/global_step", "steps", "iteration", "iter", "epoch"});

/// The rows of a table, with their cells trimmed, without empty cells at their ends, and without the empty rows.
class Rows {
 public:
  Rows(const fs::path& file, char separator) : reader_(text::LineReader(file), separator) {}

  Cells next() {
    for (Cells cells = reader_.next(); !cells.empty(); cells = reader_.next()) {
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

std::optional<std::size_t> find_step_column(const Cells& names) {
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
  Cells names;

  /// A header that names a step is preferred, and then the widest.
  auto merit() const { return std::pair(find_step_column(names).has_value(), names.size()); }
};

/// Throws ReadError if the file cannot be read under any separator.
std::optional<Header> find_header(const fs::path& file) {
  std::optional<Header> best;
  std::optional<text::ReadError> first_error;
  for (const char separator : {',', ';', '\t', '|'}) {
    try {
      Rows rows(file, separator);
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
  Survey(const fs::path& file, const Header& header) {
    std::set<DecimalMark> marks;
    std::vector<std::string> first_cells;
    std::string two_readings;
    try {
      Rows rows(file, header.separator);
      rows.skip(header.row + 1);
      for (Cells cells = rows.next(); !cells.empty() && first_cells.size() < surveyed_rows; cells = rows.next()) {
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

/// Keeps evenly spaced points of a curve of any length, and its last.
class ThinnedCurve {
 public:
  void add(Curves::Point point, std::size_t most) {
    last_ = point;
    if (seen_++ % stride_ == 0) points_.push_back(point);
    if (points_.size() <= most) return;
    for (std::size_t i = 0; 2 * i < points_.size(); ++i) points_[i] = points_[2 * i];
    points_.resize((points_.size() + 1) / 2);
    stride_ *= 2;
  }

  std::vector<Curves::Point> points() const {
    std::vector<Curves::Point> all = points_;
    if (!all.empty() && all.back() != last_) all.push_back(last_);
    return all;
  }

 private:
  std::size_t seen_ = 0;
  std::size_t stride_ = 1;
  std::vector<Curves::Point> points_;
  Curves::Point last_;
};

bool means_no_value(const std::string& cell) {
  constexpr auto words = std::to_array<std::string_view>({"", "-", "na", "n/a", "#n/a", "<na>", "none", "null"});
  return std::ranges::count(words, text::lower(cell)) > 0;
}

/// pandas writes its index without a name, and calls such a column "Unnamed: 0" when it reads the file back.
bool is_unnamed(const std::string& name) { return name.empty() || name.starts_with("Unnamed: "); }

class CurveReader {
 public:
  CurveReader(const fs::path& file, const Header& header, const Curves::Options& options)
      : rows_(file, header.separator), survey_(file, header), options_(options) {
    rows_.skip(header.row + 1);
    use_header(header.names);
    if (!survey_.doubt.empty())
      warn(survey_.doubt, "the report takes it for decimals; write thousands without a point");
    if (!step_column_) {
      warn(fmt::format("{}: no column is named 'step', and the first does not count upwards", place()),
           "the report draws the curves against the number of the row");
    }
  }

  Curves read() && {
    try {
      for (Cells cells = rows_.next(); !cells.empty(); cells = rows_.next()) {
        if (options_.is_complete || rows_.reader().has_line_end()) add_row(cells);
      }
    } catch (const text::ReadError& error) {
      warn(error.what(), "the report's curves leave out the rest of this file");
    }
    for (const Column& column : columns_) {
      std::vector<Curves::Point> points = column.curve.points();
      if (!column.first_fault.empty() && (!points.empty() || column.has_ambiguous_cell))
        warn(column.first_fault, "the report's curves leave out such cells");
      if (!points.empty()) result_.curves.push_back({column.name, std::move(points)});
    }
    return std::move(result_);
  }

 private:
  struct Column {
    std::string name;
    ThinnedCurve curve;
    std::string first_fault;  // Text is no fault in a column without any number.
    bool has_ambiguous_cell = false;
  };

  /// A program that appends to its file when it is resumed may write a header again, even another one.
  void use_header(const Cells& names) {
    names_ = names;
    step_column_ = find_step_column(names);
    if (!step_column_ && survey_.can_first_column_count) step_column_ = 0;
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

  void add_row(Cells& cells) {
    constexpr const char* consequence = "the report's curves leave out such rows";
    if (std::ranges::none_of(cells, resembles_number) && (cells == names_ || find_step_column(cells)))
      return use_header(cells);
    if (cells.size() == 1 && cells[0].starts_with('#')) return;
    if (cells.size() > names_.size()) {
      return warn(fmt::format("{}: the row has {} cells, and the header {}", place(), cells.size(), names_.size()),
                  consequence);
    }
    cells.resize(names_.size());
    ++row_number_;
    const double step = step_column_ ? read_metric(cells[*step_column_], survey_.mark).value_or(NAN) : row_number_;
    if (!std::isfinite(step)) return warn(fault_in("the step", cells[*step_column_]), consequence);

    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!column_of_[i]) continue;
      Column& column = columns_[*column_of_[i]];
      if (const std::optional<double> value = read_metric(cells[i], survey_.mark)) {
        if (std::isfinite(*value)) column.curve.add({step, *value}, options_.most_points);
      } else if (column.first_fault.empty() && !means_no_value(cells[i])) {
        column.first_fault = fault_in(column.name, cells[i]);
        column.has_ambiguous_cell = resembles_number(cells[i]);
      }
    }
  }

  std::string place() const { return rows_.reader().place(); }

  std::string fault_in(const std::string& name, const std::string& cell) const {
    const std::string where = fmt::format("{}: {} is '{}'", place(), name, text::shorten(cell, 40));
    return where + (resembles_number(cell) ? ", whose comma may mark decimals or thousands; write it without a comma"
                                           : ", which is no number");
  }

  void warn(const std::string& fault, const std::string& consequence) {
    if (consequences_.insert(consequence).second)
      result_.warnings.push_back(text::printable(fault) + "\n  " + consequence);
  }

  Rows rows_;
  Survey survey_;
  Curves::Options options_;
  Cells names_;
  std::optional<std::size_t> step_column_;
  std::vector<std::optional<std::size_t>> column_of_;  // For each cell of a row, its place in columns_.
  std::vector<Column> columns_;
  double row_number_ = 0;
  std::set<std::string> consequences_;
  Curves result_;
};

}  // namespace

Curves Curves::read(const fs::path& file, const Options& options) try {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return {};
  if (const std::optional<Header> header = find_header(file)) return CurveReader(file, *header, options).read();
  Rows rows(file, ',');
  rows.skip(1);
  if (rows.next().empty()) return {};  // The job has logged nothing yet.
  throw text::ReadError(file.string() + ": there is no header that names the step and the metrics, as in step,loss");
} catch (const text::ReadError& error) {
  return {.warnings = {text::printable(error.what()) + "\n  the report has no curves from this file"}};
}

}  // namespace ladon
