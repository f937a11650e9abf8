#include "core/config/formats/yaml_scalar.h"

#include <algorithm>
#include <initializer_list>

#include "core/config/python/integer.h"
#include "core/config/python/spelling.h"
#include "core/config/scanner.h"
#include "core/text/text.h"

namespace ladon::yaml_scalar {
namespace {

bool is_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

bool is_null(std::string_view text) { return is_any(text, {"", "~", "null", "Null", "NULL"}); }

bool is_bool(std::string_view text) {
  return is_any(text, {"yes", "Yes", "YES", "no", "No", "NO", "true", "True", "TRUE", "false", "False", "FALSE", "on",
                       "On", "ON", "off", "Off", "OFF"});
}

/// Recognises the shapes of numbers and dates. Use each object for one question.
class Shape : Scanner {
 public:
  explicit Shape(std::string_view text) : Scanner(text) {}

  bool is_int() && {
    take_one("+-");
    if (take("0b")) return run("01_") && at_end();
    if (take("0x")) return run("0123456789abcdefABCDEF_") && at_end();
    if (take("0")) return at_end() || (run("01234567_") && at_end());
    if (!take_one(digits)) return false;
    run(digits_or_underscore);
    sixtieths();
    return at_end();
  }

  /// PyYAML's floats need a point, and a sign in the exponent. OmegaConf reads those and some more.
  enum class Dialect : bool { pyyaml, omegaconf };
  bool is_float(Dialect dialect) && {
    if (is_any(input_, {".nan", ".NaN", ".NAN"})) return true;
    const bool has_sign = take_one("+-");
    if (is_any(rest(), {".inf", ".Inf", ".INF"})) return true;
    if (take(".")) return !has_sign && text::is_digit(peek()) && run(digits_or_underscore) && ending(true);

    if (!text::is_digit(peek())) return false;
    const std::string_view whole = take_while([](char c) { return text::is_digit(c) || c == '_'; });
    const bool wide = dialect == Dialect::omegaconf && !whole.ends_with('_') && whole.find("__") == whole.npos;
    const bool base_sixty = sixtieths();
    if (!take(".")) return wide && !base_sixty && !at_end() && ending(false);
    run(digits_or_underscore);
    return base_sixty ? at_end() : ending(!wide);
  }

  bool is_date() && {
    if (!count(4, 4) || !take("-") || !count(1, 2) || !take("-") || !count(1, 2)) return false;
    if (at_end()) return input_.size() == std::string_view("2000-01-01").size();
    if (!take_one("Tt") && !run(" \t")) return false;
    if (!count(1, 2) || !take(":") || !count(2, 2) || !take(":") || !count(2, 2)) return false;
    if (take(".")) run(digits);
    if (at_end()) return true;
    skip_blanks();
    if (take("Z")) return at_end();
    return take_one("+-") && count(1, 2) && (!take(":") || count(2, 2)) && at_end();
  }

 private:
  static constexpr std::string_view digits = "0123456789";
  static constexpr std::string_view digits_or_underscore = "0123456789_";

  bool take_one(std::string_view set) {
    if (at_end() || !text::is_one_of(peek(), set)) return false;
    ++at_;
    return true;
  }
  bool run(std::string_view set) {
    return !take_while([set](char c) { return text::is_one_of(c, set); }).empty();
  }
  bool count(std::size_t fewest, std::size_t most) {
    const std::size_t length = take_while(text::is_digit).size();
    return length >= fewest && length <= most;
  }
  /// The ":30:05" of 1:30:05.
  bool sixtieths() {
    const std::size_t start = at_;
    while (peek() == ':' && text::is_digit(peek(1))) at_ += peek(1) <= '5' && text::is_digit(peek(2)) ? 3 : 2;
    return at_ > start;
  }
  /// An optional exponent, then the end.
  bool ending(bool needs_sign) {
    if (!take_one("eE")) return at_end();
    return (take_one("+-") || !needs_sign) && run(digits) && at_end();
  }
};

bool may_be_number(std::string_view text) { return text::is_one_of(text[0], "0123456789+-."); }

/// Python's float() also takes Unicode's spaces, and the digits of other scripts, of which these are the common ones.
std::string as_python_reads_digits(std::string_view text) {
  constexpr std::u32string_view spaces = U"\x85\u00A0\u1680\u2028\u2029\u202F\u205F\u3000";
  constexpr std::u32string_view zeros = U"\u0660\u06F0\u0966\u09E6\u0E50\uFF10";
  std::u32string points = text::code_points(text);
  for (char32_t& c : points) {
    if (spaces.find(c) != spaces.npos || (c >= 0x2000 && c <= 0x200A)) c = ' ';
    for (const char32_t zero : zeros) {
      if (c >= zero && c < zero + 10) c = c - zero + '0';
    }
  }
  return text::to_utf8(points);
}

/// Without underscores and without the sign, which it returns.
int strip(std::string& number) {
  std::erase(number, '_');
  const int sign = number.starts_with('-') ? -1 : 1;
  if (number.starts_with('-') || number.starts_with('+')) number.erase(0, 1);
  return sign;
}

std::optional<Value> read_magnitude(const std::string& number) {
  if (number.starts_with("0b")) return integer::parse(number.substr(2), 2);
  if (number.starts_with("0x")) return integer::parse(number.substr(2), 16);
  if (number.size() > 1 && number.starts_with('0')) return integer::parse(number, 8);

  std::optional<Value> total;
  for (const std::string& part : text::split(number, ':')) {
    const std::optional<Value> digit = python::parse_int(part);
    const std::optional<Value> shifted = total ? integer::apply(integer::Operation::multiply, *total, 60) : total;
    if (!digit || (total && !shifted)) return std::nullopt;
    total = shifted ? integer::apply(integer::Operation::add, *shifted, *digit) : digit;
    if (!total) break;
  }
  return total;
}

}  // namespace

std::optional<Value> read_bool(std::string_view text) {
  const std::string word = text::lower(text);
  if (!is_bool(word)) return std::nullopt;
  return is_any(word, {"yes", "true", "on"});
}

std::optional<Value> read_int(std::string_view text) {
  std::string number(text);
  const int sign = strip(number);
  std::optional<Value> magnitude = read_magnitude(number);
  return magnitude && sign < 0 ? integer::apply(integer::Operation::subtract, 0, *magnitude) : magnitude;
}

std::optional<Value> read_float(std::string_view text) {
  std::string number = text::lower(text);
  const int sign = strip(number);
  if (is_any(number, {".inf", ".nan"})) number.erase(0, 1);

  const std::vector<std::string> parts = text::split(number, ':');
  double total = 0;
  double worth = 1;
  for (std::size_t i = parts.size(); i-- > 0; worth *= 60) {
    const std::optional<double> digit = python::parse_float(parts[i]);
    if (!digit) return std::nullopt;
    total += *digit * worth;
  }
  return sign * total;
}

std::optional<Value> read(std::string_view text) {
  constexpr std::size_t longest_word = std::string_view("false").size();
  if (text.size() <= longest_word && is_null(text)) return Value();
  if (text.size() <= longest_word && is_bool(text)) return read_bool(text);
  if (!may_be_number(text)) return text;
  if (Shape(text).is_int()) return read_int(text);
  if (Shape(text).is_float(Shape::Dialect::omegaconf)) return read_float(text);
  return text;
}

bool is_ambiguous(std::string_view text) {
  // Of the special words, only these letters start one: null, nan, no, inf, true, false, yes, on and off.
  const bool is_name = !text.empty() && (text[0] == '$' || (text::is_word(text[0]) && !text::is_digit(text[0])));
  if (is_name && (!text::is_one_of(text[0], "nNiItTfFyYoO") || text::is_one_of('_', text))) return false;
  if (is_null(text) || is_bool(text) || is_any(text, {"y", "Y", "n", "N", "<<", "="})) return true;
  if (python::parse_float(std::ranges::all_of(text, text::is_ascii) ? text : as_python_reads_digits(text))) return true;
  return may_be_number(text) &&
         (Shape(text).is_int() || Shape(text).is_float(Shape::Dialect::pyyaml) || Shape(text).is_date());
}

}  // namespace ladon::yaml_scalar
