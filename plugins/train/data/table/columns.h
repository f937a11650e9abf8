#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "plugins/train/data/table/cells.h"

namespace ladon::train::table {

/// A network sees (value - mean) / scale.
struct Scaling {
  double mean = 0;
  double scale = 1;

  bool operator==(const Scaling&) const = default;
};

struct Feature {
  std::string name;
  Labels categories;  ///< Each is an input of its own, 1 or 0. A column of numbers has none.
  Scaling scaling;
  double fill = 0;  ///< The number that stands for a missing cell.

  bool is_categorical() const { return !categories.names().empty(); }
};

/// What a network's inputs and outputs mean. A checkpoint keeps it as columns.json.
struct Columns {
  std::vector<Feature> features;
  std::string target;
  Labels classes;  ///< None for a regression.
  Scaling target_scaling;

  std::size_t count_inputs() const;

  std::string to_json() const;
  /// Also reads what release 0.1 wrote. Throws Error for any other text.
  static Columns from_json(const std::string& json);
};

}  // namespace ladon::train::table
