#include "plugins/train/data/table/csv_file.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "core/text/text.h"

namespace ladon::train::table {
namespace {

constexpr std::size_t most_rows_above_header = 100;

/// The number of cells up to the last one that is not empty.
std::size_t width_of(const Names& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

struct TopRow {
  Names cells;  ///< None if the row's quotes are wrong.
  std::size_t line = 0;
  std::string fault;

  std::size_t width() const { return width_of(cells); }
};

/// The first rows that are not empty.
std::vector<TopRow> read_top(const std::filesystem::path& file, char delimiter) {
  text::CsvReader reader(text::LineReader(file), delimiter);
  std::vector<TopRow> rows;
  while (rows.size() <= most_rows_above_header) {
    try {
      Names cells = reader.next();
      if (cells.empty()) break;
      std::ranges::for_each(cells, clean);
      if (width_of(cells) > 0) rows.push_back({std::move(cells), reader.line()});
    } catch (const text::ReadError& error) {  // A title need not be CSV, and this may be the wrong delimiter.
      rows.push_back({{}, reader.line(), error.what()});
    }
  }
  return rows;
}

/// Whether the rows above `rows[header]` can be a title. If one is as wide as that row, it is more likely the header,
/// unless an empty row sets it apart from a row of words.
bool has_only_a_title_above(std::span<const TopRow> rows, std::size_t header) {
  const bool is_words = std::ranges::none_of(rows[header].cells, resembles_number);
  for (std::size_t row = header; row-- > 0;) {
    if (is_words && rows[row + 1].line > rows[row].line + 1) break;
    if (rows[row].width() >= rows[header].width()) return false;
  }
  return true;
}

std::vector<std::size_t> places_of(const std::string& name, const Names& header) {
  const auto find_all = [&](const auto& matches) {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < header.size(); ++i) {
      if (matches(header[i])) places.push_back(i);
    }
    return places;
  };
  const std::vector<std::size_t> exact = find_all([&](const std::string& cell) { return cell == name; });
  const std::string loose = folded(text::to_utf8(text::code_points(name)));
  return !exact.empty() ? exact : find_all([&](const std::string& cell) { return folded(cell) == loose; });
}

std::string note_on_absent(const std::string& name, const Names& header) {
  return header.size() == 1 ? "the header is one cell; data.delimiter sets what separates them"
                            : text::printable(suggest(name, header, "columns"));
}

}  // namespace

CsvFile::CsvFile(std::filesystem::path file, char delimiter, const std::string& known_column)
    : file_(std::move(file)), asked_delimiter_(delimiter) {
  for (text::LineReader lines(file_); lines.next_utf8();) {
  }
  layout_ = find_layout(known_column);
  rewind();
}

CsvFile::Layout CsvFile::find_layout(const std::string& known_column) const {
  std::optional<Layout> doubtful;  // A header that the row below it does not fit.
  TopRow widest;
  std::size_t rejected_line = 0;
  for (const char delimiter : asked_delimiter_ == ',' ? std::string(",;\t|") : std::string(1, asked_delimiter_)) {
    const std::vector<TopRow> rows = read_top(file_, delimiter);
    if (!rows.empty() && !rows[0].fault.empty() && widest.line == 0) widest = rows[0];
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const TopRow& row = rows[i];
      if (row.width() > widest.width() && (widest.fault.empty() || i == 0)) widest = row;
      if (row.cells.size() < 2 || places_of(known_column, row.cells).empty()) continue;
      if (!has_only_a_title_above(rows, i)) {
        if (rejected_line == 0) rejected_line = row.line;
        continue;
      }
      const Layout layout{delimiter, row.cells, row.line, i > 0};
      const bool is_last = i + 1 == rows.size();
      if (is_last || (rows[i + 1].cells.size() >= row.width() && rows[i + 1].width() <= row.cells.size()))
        return layout;
      if (!doubtful) doubtful = layout;
    }
  }
  if (doubtful) return *doubtful;
  if (!widest.fault.empty()) throw Error(widest.fault);
  if (widest.cells.empty()) throw error(1, "the file is empty");
  if (widest.cells == Names{known_column}) throw error(widest.line, "there is no column to predict the target from");
  throw error(
      widest.line, "there is no column " + shown(known_column),
      {note_on_absent(known_column, widest.cells),
       rejected_line == 0 ? "" : fmt::format("if line {} is the header, delete the lines above it", rejected_line)});
}

std::size_t CsvFile::column(const std::string& name) const {
  std::vector<std::size_t> places = places_of(name, header());
  // A separator at the end of each row makes a second column without a name.
  if (name.empty() && places.size() > 1 && places[1] >= width_of(header())) places.resize(1);
  if (places.size() == 1) return places[0];
  if (places.empty()) throw error(header_line(), "there is no column " + shown(name), {note_on_absent(name, header())});
  throw error(header_line(), fmt::format("{} columns have the name {}", places.size(), shown(name)));
}

Names CsvFile::describe_layout() const {
  Names remarks;
  if (layout_.has_title) remarks.push_back(at(header_line(), "this is the header; the lines above it are skipped"));
  if (const char found = layout_.delimiter; found != asked_delimiter_) {
    remarks.push_back(at(header_line(), "the cells are separated by " + (found == '\t' ? "tabs" : shown({&found, 1}))));
  }
  return remarks;
}

void CsvFile::rewind() {
  text::LineReader lines(file_);
  while (lines.number() + 1 < header_line() && lines.next()) {
  }
  reader_.emplace(std::move(lines), layout_.delimiter);
  reader_->next();
  totals_seen_ = 0;
  totals_line_.reset();
}

bool CsvFile::next() {
  while (!(row_ = reader_->next()).empty()) {
    std::ranges::for_each(row_, clean);
    if (width_of(row_) == 0 || row_ == header()) continue;
    check_width();
    row_.resize(header().size());
    check_for_totals();
    return true;
  }
  if (totals_line_) throw error(*totals_line_, "the last row holds totals, which are no example", {"delete that row"});
  return false;
}

void CsvFile::check_width() const {
  // Only empty cells may be added or left out at the end. Anything else could be a cell that a separator has split.
  const std::size_t named = width_of(header());
  if (row_.size() == header().size() || (row_.size() >= named && width_of(row_) <= named)) return;
  const bool may_be_split = row_.size() > header().size() && layout_.delimiter == ',';
  throw error(line(), fmt::format("the row has {} cells, but the header has {}", row_.size(), header().size()),
              {may_be_split ? "a cell with a comma in it, such as 1,5, needs double quotes around it" : ""});
}

void CsvFile::check_for_totals() {
  constexpr std::array<std::string_view, 6> labels{"total", "totals", "grand total", "sum", "summe", "gesamt"};
  std::string label = text::lower(*std::ranges::find_if_not(row_, &std::string::empty));
  if (label.ends_with(':')) label.pop_back();
  const bool is_total = std::ranges::count(labels, label) > 0;
  totals_line_ = is_total && ++totals_seen_ == 1 ? std::optional(line()) : std::nullopt;
}

std::string CsvFile::at(std::size_t line, std::string_view message) const {
  return fmt::format("{}:{}: {}", file_.string(), line, message);
}

Error CsvFile::error(std::size_t line, std::string_view message, Names notes) const {
  return Error(Diagnostic{.message = at(line, message), .notes = std::move(notes)});
}

}  // namespace ladon::train::table
