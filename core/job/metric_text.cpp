#include "core/job/metric_text.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// The text without what surrounds a number, with an ASCII minus, and with ' for each blank that may group digits.
std::string bare_number(std::string_view written) {
  std::string_view rest = text::trim(written);
  const std::size_t open = rest.find('(');
  if ((rest.starts_with("tensor(") || rest.starts_with("np.")) && open != std::string_view::npos &&
      rest.ends_with(')')) {
    rest.remove_prefix(open + 1);
    rest = rest.substr(0, rest.find_first_of(",)"));
  }
  if (std::ranges::all_of(rest, [](char c) { return c > ' ' && c <= '~' && c != '%'; })) return std::string(rest);
  std::string bare = text::replace_all(rest, "\u2212", "-");
  for (const char* blank : {" ", "\u00A0", "\u202F", "\u2019"}) bare = text::replace_all(bare, blank, "'");
  if (bare.ends_with('%')) bare.replace(bare.find_last_not_of("'%") + 1, std::string::npos, "e-2");
  return bare;
}

/// Reads a number whose decimal mark is `mark`. Any other sign must group its whole part by thousands.
std::optional<double> read_with_mark(std::string number, char mark) {
  if (text::is_one_of('_', number)) return std::nullopt;  // Python reads 2026_01_31 as a number.
  const std::size_t start = std::min(number.find_first_not_of("+-"), number.size());
  const std::size_t end = std::min(number.find_first_of(std::string{mark, 'e', 'E'}), number.size());
  const std::size_t sign = number.find_first_of(".,'");
  if (sign < end) {
    const std::vector<std::string> groups = text::split(number.substr(start, end - start), number[sign]);
    const auto is_thousand = [](const std::string& group) { return group.size() == 3; };
    if (groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0' ||
        !std::all_of(groups.begin() + 1, groups.end(), is_thousand) ||
        !std::ranges::all_of(text::join(groups, ""), text::is_digit))
      return std::nullopt;
    number.replace(start, end - start, text::join(groups, ""));
  }
  if (mark == ',' && text::is_one_of('.', number)) return std::nullopt;
  std::ranges::replace(number, mark, '.');
  return python::parse_float(number);
}

}  // namespace

std::optional<double> read_metric(std::string_view written, DecimalMark mark) {
  const std::string number = bare_number(written);
  const std::optional<double> by_point = read_with_mark(number, '.');
  if (by_point && mark != DecimalMark::comma && !text::is_one_of(',', number)) return by_point;
  const std::optional<double> by_comma = read_with_mark(number, ',');
  if (!by_point || !by_comma) return by_point ? by_point : by_comma;
  if (mark == DecimalMark::unknown) return std::nullopt;
  return mark == DecimalMark::point ? by_point : by_comma;
}

DecimalMark decimal_mark_of(std::string_view written) {
  const std::string number = bare_number(written);
  const bool fits_point = read_with_mark(number, '.').has_value();
  if (fits_point == read_with_mark(number, ',').has_value()) return DecimalMark::unknown;
  return fits_point ? DecimalMark::point : DecimalMark::comma;
}

bool resembles_number(std::string_view written) {
  const std::string number = bare_number(written);
  return read_with_mark(number, '.') || read_with_mark(number, ',');
}

}  // namespace ladon
