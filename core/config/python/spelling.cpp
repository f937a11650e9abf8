#include "core/config/python/spelling.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon::python {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::string repr_float(double number) {
  if (std::isnan(number)) return "nan";
  // fmt prints the shortest digits that read back, and changes to an exponent at 1e-4 and 1e16, as Python does.
  std::string out = fmt::format("{}", number);
  return out.find_first_of(".en") == std::string::npos ? out + ".0" : out;
}

/// Python asks the Unicode database; these are its controls, separators and common format characters.
bool is_printable(char32_t c) {
  constexpr auto hidden = std::to_array<std::pair<char32_t, char32_t>>({{0, 0x1F},
                                                                        {0x7F, 0xA0},
                                                                        {0xAD, 0xAD},
                                                                        {0x1680, 0x1680},
                                                                        {0x2000, 0x200F},
                                                                        {0x2028, 0x202F},
                                                                        {0x205F, 0x206F},
                                                                        {0x3000, 0x3000},
                                                                        {0xE000, 0xF8FF},
                                                                        {0xFEFF, 0xFEFF},
                                                                        {0xFFFE, 0xFFFF}});
  return std::ranges::none_of(hidden, [c](auto range) { return c >= range.first && c <= range.second; });
}

std::string repr_text(std::string_view content, bool as_bytes) {
  const bool double_quoted = text::is_one_of('\'', content) && !text::is_one_of('"', content);
  const char quote = double_quoted ? '"' : '\'';
  std::string out = as_bytes ? std::string{'b', quote} : std::string{quote};
  for (std::size_t at = 0; at < content.size();) {
    char32_t c = as_bytes ? content[at++] & 0xFF : text::next_code_point(content, at);
    if (c == text::invalid) c = U'\uFFFD';
    if (c == '\\' || c == static_cast<char32_t>(quote)) {
      out += {'\\', static_cast<char>(c)};
    } else if (c == '\n' || c == '\r' || c == '\t') {
      out += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
    } else if (is_printable(c) && (!as_bytes || c < 0x80)) {
      text::append_utf8(out, c);
    } else {
      out += fmt::format("\\{}{:0{}x}", c <= 0xFF ? 'x' : 'u', static_cast<unsigned>(c), c <= 0xFF ? 2 : 4);
    }
  }
  return out + quote;
}

/// Moves digits from the front of `rest` to `out`, without the single underscores that may stand between them.
bool take_digits(std::string_view& rest, std::string& out) {
  const std::size_t before = out.size();
  while (!rest.empty()) {
    if (out.size() > before && rest.size() > 1 && rest[0] == '_' && text::is_digit(rest[1])) rest.remove_prefix(1);
    if (!text::is_digit(rest[0])) break;
    out += rest[0];
    rest.remove_prefix(1);
  }
  return out.size() > before;
}

/// Whether the sign that it removes, if any, is a minus.
bool take_sign(std::string_view& rest) {
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  return negative;
}

/// from_chars does not say on which side of the range a number lies.
double beyond_range(std::string_view mantissa, std::string_view exponent) {
  const bool negative = take_sign(exponent);
  double power = 0;
  for (const char digit : exponent) power = power * 10 + (digit - '0');
  const std::size_t point = std::min(mantissa.find('.'), mantissa.size());
  const double places = static_cast<double>(point) - static_cast<double>(mantissa.find_first_not_of("0."));
  return places + (negative ? -power : power) > 0 ? infinity : 0;
}

bool is_numeric(const Value& value) { return value.is_bool() || value.is_number(); }

/// Orders integers by their decimal text.
std::partial_ordering compare_digits(std::string_view left, std::string_view right) {
  const bool negative = left.starts_with('-');
  if (negative != right.starts_with('-')) return right.starts_with('-') <=> negative;
  if (negative) std::swap(left, right);
  return left.size() != right.size() ? left.size() <=> right.size() : left <=> right;
}

std::partial_ordering compare_numbers(const Value& left, const Value& right) {
  if (left.is_bool()) return compare_numbers(static_cast<int>(left.boolean()), right);
  if (right.is_bool()) return compare_numbers(left, static_cast<int>(right.boolean()));
  if (left.is_integer() && right.is_integer()) return left.integer() <=> right.integer();
  if (!left.is_real() && !right.is_real()) return compare_digits(str(left), str(right));

  // Rounding an integer to a double keeps the order, but may make a tie where there is none.
  const std::partial_ordering order = left.number() <=> right.number();
  if (order != 0 || (left.is_real() && right.is_real())) return order;
  if (!left.is_real()) return 0 <=> compare_numbers(right, left);
  return std::isinf(left.number()) ? left.number() <=> 0.0 : compare_numbers(truncate(left.number()), right);
}

}  // namespace

std::string str(const Value& value) { return value.is_string() ? value.string() : repr(value); }

std::string repr(const Value& value) {
  std::vector<std::string> parts;
  switch (value.kind()) {
    case Value::Kind::null: return "None";
    case Value::Kind::boolean: return value.boolean() ? "True" : "False";
    case Value::Kind::integer: return std::to_string(value.integer());
    case Value::Kind::big_integer: return value.big_integer().digits;
    case Value::Kind::real: return repr_float(value.number());
    case Value::Kind::string: return repr_text(value.string(), false);
    case Value::Kind::bytes: return repr_text(value.bytes().data, true);
    case Value::Kind::list:
      for (const Value& element : value.list()) parts.push_back(repr(element));
      return "[" + text::join(parts, ", ") + "]";
    case Value::Kind::map: break;
  }
  for (const auto& [key, child] : value.map()) parts.push_back(repr(key) + ": " + repr(child));
  return "{" + text::join(parts, ", ") + "}";
}

std::optional<Value> parse_int(std::string_view text) {
  std::string_view rest = text::trim(text);
  const bool negative = take_sign(rest);
  std::string digits;
  if (!take_digits(rest, digits) || !rest.empty() || digits.size() > limits::integer_digits) return std::nullopt;
  digits.replace(0, std::min(digits.find_first_not_of('0'), digits.size() - 1), negative ? "-" : "");

  std::int64_t number = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc()) return number;
  return BigInteger{digits};
}

std::optional<double> parse_float(std::string_view text) {
  std::string_view rest = text::trim(text);
  const double sign = take_sign(rest) ? -1 : 1;
  if (!rest.empty() && text::is_one_of(rest[0], "iInN")) {
    const std::string word = text::lower(rest);
    if (word == "inf" || word == "infinity") return sign * infinity;
    if (word == "nan") return std::numeric_limits<double>::quiet_NaN();
  }

  std::string mantissa;
  bool has_digits = take_digits(rest, mantissa);
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    mantissa += '.';
    has_digits = take_digits(rest, mantissa) || has_digits;
  }
  std::string exponent = "0";
  if (rest.starts_with('e') || rest.starts_with('E')) {
    rest.remove_prefix(1);
    exponent = take_sign(rest) ? "-" : "";
    if (!take_digits(rest, exponent)) return std::nullopt;
  }
  if (!has_digits || !rest.empty()) return std::nullopt;

  const std::string clean = mantissa + 'e' + exponent;
  double number = 0;
  if (std::from_chars(clean.data(), clean.data() + clean.size(), number).ec != std::errc()) {
    number = beyond_range(mantissa, exponent);
  }
  return sign * number;
}

Value truncate(double number) { return *parse_int(fmt::format("{:.0f}", std::trunc(number))); }

bool truthy(const Value& value) {
  if (value.is_bool()) return value.boolean();
  if (value.is_number()) return value.number() != 0;
  if (value.is_string()) return !value.string().empty();
  if (value.is_list()) return !value.list().empty();
  if (value.is_map()) return !value.map().empty();
  return !value.is_null() && !value.bytes().data.empty();
}

bool equal(const Value& left, const Value& right) {
  if (is_numeric(left) && is_numeric(right)) return compare_numbers(left, right) == 0;
  if (left.is_list() && right.is_list()) return std::ranges::equal(left.list(), right.list(), equal);
  if (!left.is_map() || !right.is_map()) return left == right;
  return left.map().size() == right.map().size() && std::ranges::all_of(left.map(), [&](const Map::Entry& entry) {
           const Value* other = right.map().find(entry.key);
           return other != nullptr && equal(entry.value, *other);
         });
}

std::optional<std::partial_ordering> compare(const Value& left, const Value& right) {
  if (is_numeric(left) && is_numeric(right)) return compare_numbers(left, right);
  if (left.is_string() && right.is_string()) return left.string() <=> right.string();
  if (!left.is_list() || !right.is_list()) return std::nullopt;
  const auto [mine, theirs] = std::ranges::mismatch(left.list(), right.list(), equal);
  if (mine != left.list().end() && theirs != right.list().end()) return compare(*mine, *theirs);
  return left.list().size() <=> right.list().size();
}

Value read_word(std::string_view word) {
  const std::string folded = text::lower(word);
  if (folded == "null") return nullptr;
  if (folded == "true" || folded == "false") return folded == "true";

  // The grammars are stricter than int() and float(): no blanks, no "infinity", no zero before another digit.
  std::string_view magnitude = folded;
  take_sign(magnitude);
  const bool zero_led = magnitude.size() > 1 && magnitude[0] == '0' && !text::is_one_of(magnitude[1], ".e");
  if (zero_led || magnitude == "infinity" || text::trim(word) != word) return word;
  if (auto integer = parse_int(word)) return *integer;
  if (magnitude.find_first_of(".en") == std::string_view::npos) return word;
  if (const auto real = parse_float(word)) return *real;
  return word;
}

}  // namespace ladon::python
