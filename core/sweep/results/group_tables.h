#pragma once

// The results by setting, for a terminal, a spreadsheet and a script.

#include <cstddef>
#include <string>

#include "core/sweep/results/groups.h"

namespace ladon {

/// The aligned rows of the best `most_rows` settings, and what they leave out.
std::string group_table(const Results& results, const Groups& groups, std::size_t most_rows);
/// The text of groups.csv. As with results.csv, equal sweeps give equal bytes.
std::string group_csv(const Results& results, const Groups& groups);
/// The keys `replicates`, `groups` and `lead` of a report in JSON.
Map group_json(const Results& results, const Groups& groups);

}  // namespace ladon
