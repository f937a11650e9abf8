#include "core/job/metrics_files.h"

#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/python/spelling.h"
#include "core/job/metric_text.h"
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

std::optional<double> number_in(const Value& value) {
  if (value.is_number()) return value.number();
  if (value.is_bool()) return value.boolean() ? 1 : 0;
  if (value.is_null()) return NAN;
  return value.is_string() ? read_metric(value.string()) : std::nullopt;
}

bool ends_in_any(const std::string& name, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, text::lower(name.substr(name.find_last_of("/_-. ") + 1))) > 0;
}

bool is_counter(const Metrics::value_type& metric) {
  return ends_in_any(metric.first, {"epoch", "epochs", "step", "steps", "iter", "iteration", "seed"});
}

bool has_ambiguous_comma(const Value& value) { return value.is_string() && resembles_number(value.string()); }

/// Tells a metric that has gone wrong, such as "val_loss": "n/a", from a note such as "model": "resnet".
bool is_meant_as_metric(const std::string& name, const Value& value) {
  return has_ambiguous_comma(value) || ends_in_any(name, {"acc", "accuracy", "auc", "f1", "loss", "mae", "mse",
                                                          "perplexity", "ppl", "reward", "rmse", "score"});
}

using NamedValues = std::vector<std::pair<std::string, Value>>;

/// Adds the numbers in `object` to `results`, and its other values to `others`.
void add_metrics(const Map& object, const std::string& prefix, ResultsFile& results, NamedValues& others) {
  for (const auto& [key, value] : object) {
    const std::string name = prefix + key.string();
    if (!value.is_null() && (!value.is_number() || std::isinf(value.number()))) results.is_flat_numbers = false;
    if (value.is_map()) {
      add_metrics(value.map(), name + "/", results, others);
    } else if (const std::optional<double> number = number_in(value)) {
      if (!results.metrics.emplace(name, *number).second)
        fail(value.origin(), fmt::format("two values have the name '{}'", text::printable(name)));
    } else {
      others.emplace_back(name, value);
    }
  }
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

ResultsFile ResultsFile::read(const std::filesystem::path& file) {
  const Value content = read_json(read_source(file));
  if (!content.is_map()) fail(content.origin(), "expected an object of metrics, found " + found(content));
  ResultsFile results;
  NamedValues others;
  add_metrics(content.map(), "", results, others);
  // Beside nothing but counters, the result must be among the other values, whatever its name.
  const bool has_only_counters = !results.metrics.empty() && std::ranges::all_of(results.metrics, is_counter);
  for (const auto& [name, value] : others) {
    if (!has_only_counters && !is_meant_as_metric(name, value)) continue;
    results.metrics.emplace(name, NAN);
    results.doubts.push_back(
        {fmt::format("expected a number, found {}; it counts as NaN", found(value)),
         value.origin(),
         text::printable(name),
         {has_ambiguous_comma(value) ? "its comma may mark decimals or thousands; write it without a comma" : ""}});
  }
  return results;
}

Metrics read_metrics(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / results_file) ? ResultsFile::read(folder / results_file).metrics : Metrics();
}

}  // namespace ladon
