#pragma once

#include <string>
#include <vector>

namespace ladon::text {

/// Lines of cells as columns for a terminal, two spaces apart. No line may have more cells than the first.
std::string align(const std::vector<std::vector<std::string>>& lines);

}  // namespace ladon::text
