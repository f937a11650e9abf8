#include "core/sweep/results/table.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/compose/override.h"
#include "core/text/csv.h"
#include "core/text/table.h"
#include "core/text/text.h"

namespace ladon {

std::string spell_value(const Value& value) {
  if (value.is_bool()) return value.boolean() ? "true" : "false";
  return value.is_string() ? value.string() : Element::exactly(value).text;
}

std::string brief_value(const Value& value) {
  return value.is_real() ? fmt::format("{:.6g}", value.number()) : spell_value(value);
}

std::string csv_value(const Value& value) {
  return value.is_number() ? spell_value(value) : text::csv_cell(spell_value(value));
}

std::string spell_front(std::size_t front) { return front > 0 ? std::to_string(front) : ""; }

std::string unique_name(std::string name, const char* prefix, const Cells& taken) {
  while (std::ranges::count(taken, name) > 0) name.insert(0, prefix);
  return name;
}

std::string align(std::vector<Cells> rows, const Cells& folders) {
  constexpr std::size_t widest_cell = 40;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::string& cell : rows[i]) cell = text::printable(text::shorten(cell, widest_cell));
    if (!folders.empty()) rows[i].push_back(i == 0 ? "folder" : text::printable(folders[i - 1]));
  }
  return text::align(rows);
}

std::string omissions(std::size_t rows, std::size_t most_rows, std::size_t metrics) {
  std::string lines = rows > most_rows ? fmt::format("and {} more\n", rows - most_rows) : "";
  if (metrics > most_metrics_printed)
    lines += fmt::format("{} more metrics are left out here\n", metrics - most_metrics_printed);
  return lines;
}

}  // namespace ladon
