#include "core/text/table.h"

#include <algorithm>

#include "core/text/text.h"

namespace ladon::text {

std::string align(const std::vector<std::vector<std::string>>& lines) {
  const auto width = [](const std::string& cell) { return code_points(cell).size(); };
  std::vector<std::size_t> widths(lines[0].size());
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], width(line[i]));
  }
  std::string table;
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) table.append(line[i]).append(widths[i] - width(line[i]) + 2, ' ');
    table.erase(table.find_last_not_of(' ') + 1) += '\n';
  }
  return table;
}

}  // namespace ladon::text
