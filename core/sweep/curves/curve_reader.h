#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/job/metric_text.h"
#include "core/sweep/curves/curves.h"
#include "core/text/lines.h"

namespace ladon {

/// Turns the rows of a metrics.csv into points, by the rules of Curves. A file that grows can be read in parts.
class CurveReader {
 public:
  using Open = std::function<text::LineReader()>;
  /// Takes a column's place in columns(), and a point whose value may be NaN or infinite.
  using Visitor = std::function<void(std::size_t column, Curves::Point)>;

  struct Column {
    std::string name;
    bool has_numbers = false;
    std::string first_fault;  ///< Text is no fault in a column without any number.
    bool has_ambiguous_cell = false;
  };

  /// Learns the layout of a file from its first rows. Empty if it has no header. The column `step_name`, if there is
  /// one, is taken for the step. Throws ReadError if the file cannot be read under any separator.
  static std::optional<CurveReader> survey(const Open& open, std::string step_name = "");

  /// Visits the points of `lines`, which start the file or follow those of the last call. Unless the text
  /// `is_complete`, a last row without a line break is left out. Returns false if a fault has ended the reading.
  bool read(text::LineReader lines, bool is_complete, const Visitor& visit);

  const std::vector<Column>& columns() const { return columns_; }
  bool has_chosen_step() const { return step_column_ && names_[*step_column_] == step_name_; }
  /// What has been left out, where and why.
  std::vector<std::string> take_warnings() &&;

 private:
  using Cells = std::vector<std::string>;
  using Place = std::function<std::string()>;

  CurveReader() = default;
  void use_header(const Cells& names);
  void add_row(Cells& cells, const Place& place, const Visitor& visit);
  void warn(const std::string& fault, const std::string& consequence);

  char separator_ = ',';
  std::size_t rows_to_skip_ = 0;
  DecimalMark mark_ = DecimalMark::unknown;
  bool can_first_column_count_ = false;
  std::string step_name_;

  Cells names_;
  std::optional<std::size_t> step_column_;
  std::vector<std::optional<std::size_t>> column_of_;  // For each cell of a row, its place in columns_.
  std::vector<Column> columns_;
  double row_number_ = 0;
  std::set<std::string> consequences_;
  std::vector<std::string> warnings_;
};

}  // namespace ladon
