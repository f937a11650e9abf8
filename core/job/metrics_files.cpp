#include "core/job/metrics_files.h"

#include <fcntl.h>

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/python/spelling.h"
#include "core/process/descriptor.h"
#include "core/text/csv.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// The file's lines, without a last one that a crash cut short.
std::vector<std::string> whole_lines(const std::filesystem::path& file) {
  std::vector<std::string> lines;
  if (!std::filesystem::exists(file)) return lines;
  text::LineReader reader(file);
  while (const std::optional<text::Line> line = reader.next()) {
    if (!line->end.empty()) lines.emplace_back(line->text);
  }
  return lines;
}

/// The header's cells as they are written, with their quotes.
std::vector<std::string> header_cells(const std::vector<std::string>& lines, const std::filesystem::path& file) {
  if (lines.empty() || lines[0].empty()) return {"step"};
  std::vector<std::string> cells = text::CsvReader(text::LineReader::of_text(lines[0], file.string())).next();
  std::ranges::transform(cells, cells.begin(), text::csv_cell);
  return cells;
}

}  // namespace

void MetricsTable::add(std::int64_t step, const Metrics& metrics) {
  const bool is_first = columns_.empty();
  std::vector<std::string> lines = is_first ? whole_lines(file_) : std::vector<std::string>();
  if (is_first) columns_ = header_cells(lines, file_);

  const std::size_t known = columns_.size();
  const bool extends_row = !is_first && last_row_[0] == std::to_string(step);
  const std::size_t replaced_bytes = extends_row ? text::join(last_row_, ",").size() + 1 : 0;
  std::vector<std::string>& cells = last_row_;
  if (!extends_row) cells.assign(known, "");
  cells[0] = std::to_string(step);
  for (const auto& [name, value] : metrics) {
    const std::string header = text::csv_cell(text::printable(name));
    const auto column =
        static_cast<std::size_t>(std::find(columns_.begin() + 1, columns_.end(), header) - columns_.begin());
    if (column == columns_.size()) columns_.push_back(header);
    cells.resize(columns_.size());
    cells[column] = fmt::format("{}", value);
  }
  const std::string row = text::join(cells, ",") + '\n';
  if (!is_first && columns_.size() == known) {
    if (extends_row) std::filesystem::resize_file(file_, std::filesystem::file_size(file_) - replaced_bytes);
    return Descriptor::open(file_, O_WRONLY | O_APPEND).write_all(row);
  }

  if (!is_first) lines = whole_lines(file_);
  if (extends_row && !lines.empty()) lines.pop_back();
  std::string table = text::join(columns_, ",") + '\n';
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::optional<Value> earlier = python::parse_int(lines[i].substr(0, lines[i].find(',')));
    if (is_first && earlier && earlier->number() >= static_cast<double>(step)) continue;
    table += lines[i] + std::string(columns_.size() - known, ',') + '\n';
  }
  write_file(file_, table + row);
}

void write_metrics(const std::filesystem::path& folder, const Metrics& metrics) {
  Map values;
  for (const auto& [name, value] : metrics) values.set(name, value);
  write_file(folder / results_file, to_json(values));
}

Metrics read_metrics(const std::filesystem::path& folder) {
  Metrics metrics;
  if (!std::filesystem::exists(folder / results_file)) return metrics;
  const Value content = read_json(read_source(folder / results_file));
  if (!content.is_map()) fail(content.origin(), "expected an object of metrics, found " + found(content));
  for (const auto& [name, value] : content.map()) {
    if (value.is_number() || value.is_null()) metrics[name.string()] = value.is_null() ? NAN : value.number();
  }
  return metrics;
}

}  // namespace ladon
