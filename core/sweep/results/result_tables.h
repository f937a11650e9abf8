#pragma once

// The results of a sweep, for a terminal, a spreadsheet and a script.

#include <cstddef>
#include <string>

#include "core/sweep/results/results.h"

namespace ladon {

inline constexpr const char* jobs_csv_file = "results.csv";
inline constexpr const char* groups_csv_file = "groups.csv";

/// The table for a terminal, with at most `most_rows` rows. With replicates, it has a row for each setting.
std::string results_table(const Results& results, std::size_t most_rows);
/// Writes a row for each job to results.csv, and one for each setting to groups.csv. They hold no time and no path
/// outside the sweep, so equal sweeps give equal bytes. Fronts and notes are last columns, if there are any.
void write_csv_files(const Results& results);
std::string results_json(const Results& results);

}  // namespace ladon
