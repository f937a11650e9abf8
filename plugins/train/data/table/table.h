#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plugins/train/data/table/columns.h"
#include "plugins/train/data/table/settings.h"

namespace ladon::train::table {

struct Files {
  std::filesystem::path train;
  std::optional<std::filesystem::path> validation;
  std::optional<std::filesystem::path> test;
  /// Marks those of the training file's `count` rows that are held out for validation.
  std::function<std::vector<bool>(std::size_t count)> hold_out;
};

struct Examples {
  std::vector<float> inputs;    ///< Columns::count_inputs() for each example, scaled.
  std::vector<double> targets;  ///< The number of a class, or a value in the file's own units.
};

struct Table {
  Columns columns;
  Examples train;
  Examples validation;
  Examples test;
  Remarks remarks;
};

/// Reads the files as examples. With `trained`, the columns of a network that has been trained already, those apply.
/// Otherwise the training file decides them. Throws Error, which names the file and the line of a fault.
Table read_table(const Files& files, const Settings& settings, std::optional<Columns> trained = std::nullopt);

/// Such as "The target 'price' has the mean 300000 and the standard deviation 57735".
std::string describe_target(const std::string& name, const Scaling& scaling);

}  // namespace ladon::train::table
