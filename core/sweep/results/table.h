#pragma once

// What the tables of jobs and of settings share.

#include <cstddef>
#include <string>
#include <vector>

#include <ladon/value.h>

namespace ladon {

using Cells = std::vector<std::string>;

inline constexpr std::size_t most_metrics_printed = 8;

/// A swept value as text: a string as it is, and anything else as in an override.
std::string spell_value(const Value& value);
/// The same, with a real number rounded for a terminal.
std::string brief_value(const Value& value);
/// The same, as a cell of a CSV file.
std::string csv_value(const Value& value);
/// The number of a Pareto front; empty for 0, which stands for none.
std::string spell_front(std::size_t front);

/// `name`, with `prefix` in front as often as it takes to differ from all that are `taken`.
std::string unique_name(std::string name, const char* prefix, const Cells& taken);
/// A line for each row, with the columns aligned. Long cells are shortened, and control characters replaced. A last
/// column of `folders` stays whole, so that they can be pasted.
std::string align(std::vector<Cells> rows, const Cells& folders = {});
/// What a table of at most `most_rows` rows and `most_metrics_printed` metrics leaves out, a line for each.
std::string omissions(std::size_t rows, std::size_t most_rows, std::size_t metrics);

}  // namespace ladon
