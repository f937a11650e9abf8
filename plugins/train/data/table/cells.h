#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

/// What the text of one cell means. All text is valid UTF-8.
namespace ladon::train::table {

using Names = std::vector<std::string>;

/// Drops the blanks around a cell, and composes its accents (NFC). The functions below expect such a cell.
void clean(std::string& cell);
/// The cell without the differences that typing brings: letter case, full-width letters, and a final period.
std::string folded(std::string_view cell);
/// The start of the cell in quotes, for a message.
std::string shown(std::string_view cell);

/// The number that a cell spells with this decimal mark, '.' or ','. Thousands may be grouped by the other mark, a
/// space or an apostrophe. True is 1 and False is 0.
std::optional<double> parse_number(std::string_view cell, char decimal_mark);
/// Whether the cell is a number, or one with something attached, such as "$5", "12 kg" or "(3)".
bool resembles_number(std::string_view cell);

/// The classes or the categories of a column, numbered from 0. `1` and `1.0` are one label, as are `True` and `TRUE`.
class Labels {
 public:
  Labels() = default;
  /// Each name gets a number of its own, since release 0.1 told `1` from `1.0`.
  explicit Labels(const Names& names);

  std::optional<std::size_t> find(const std::string& cell) const;
  void add(std::string name);
  const Names& names() const { return names_; }

 private:
  Names names_;
  std::unordered_map<std::string, std::size_t> numbers_;  // By each name, and by its usual spelling.
};

}  // namespace ladon::train::table
