#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Numbers that a program or a spreadsheet has written as text into metrics.json or metrics.csv.

namespace ladon {

enum class DecimalMark : std::uint8_t { unknown, point, comma };

/// Reads "0.5", "5e-1", "nan", "0,5", "1,234.5", "1 234,5", "50%" and Python's "tensor(0.5000)". In "1,234" and "1.234"
/// the sign may also group thousands, so the file's `mark` decides. If that is unknown, only the second is a number.
std::optional<double> read_metric(std::string_view written, DecimalMark mark = DecimalMark::unknown);

/// The decimal mark that this text proves its file to have.
DecimalMark decimal_mark_of(std::string_view written);

/// Whether the text is a number under either decimal mark.
bool resembles_number(std::string_view written);

}  // namespace ladon
