#include "core/config/python/integer.h"

#include <algorithm>
#include <cmath>

#include <boost/multiprecision/cpp_int.hpp>

#include "core/config/python/spelling.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon::integer {
namespace {

using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

/// Enough for every number of limits::integer_digits digits.
constexpr std::size_t most_bits = limits::integer_digits * 4;

Big widen(const Value& value) { return value.is_integer() ? Big(value.integer()) : Big(value.big_integer().digits); }
std::optional<Value> narrow(const Big& number) { return python::parse_int(number.str()); }
std::size_t bits(const Big& number) { return number == 0 ? 0 : msb(abs(number)) + 1; }

Big modulo(const Big& left, const Big& right) {
  const Big rest = left % right;
  return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
}

Big floor_divide(const Big& left, const Big& right) { return (left - modulo(left, right)) / right; }

std::optional<Value> power(const Big& base, const Big& exponent) {
  if (abs(base) <= 1) return narrow(exponent == 0 ? Big(1) : exponent % 2 == 0 ? base * base : base);
  if (exponent * (bits(base) - 1) > most_bits) return std::nullopt;
  return narrow(pow(base, exponent.convert_to<unsigned>()));
}

Big power_of_two(const Big& exponent) { return Big(1) << std::min(exponent, Big(most_bits)).convert_to<unsigned>(); }

/// Rounds to 28 significant digits, halves to even.
Big round_significant(const Big& number) {
  constexpr std::size_t precision = 28;
  const std::size_t digits = abs(number).str().size();
  if (digits <= precision) return number;
  const Big unit = pow(Big(10), static_cast<unsigned>(digits - precision));
  Big units = abs(number) / unit;
  const Big twice_rest = abs(number) % unit * 2;
  if (twice_rest > unit || (twice_rest == unit && units % 2 == 1)) ++units;
  return units * unit * number.sign();
}

/// A double is an integer times 2^-n, and so has n decimal places.
int decimal_places(double number) {
  int places = 0;
  for (; number != std::trunc(number); ++places) number *= 2;
  return places;
}

/// number * 10^places, exactly.
Big scale(double number, int places) {
  const int own = decimal_places(number);
  const Big whole = widen(python::truncate(std::ldexp(number, own)));
  return whole * pow(Big(5), static_cast<unsigned>(own)) * pow(Big(10), static_cast<unsigned>(places - own));
}

}  // namespace

std::optional<Value> apply(Operation operation, const Value& left, const Value& right) {
  const Big a = widen(left);
  const Big b = widen(right);
  switch (operation) {
    case Operation::add: return narrow(a + b);
    case Operation::subtract: return narrow(a - b);
    case Operation::multiply: return narrow(a * b);
    case Operation::floor_divide: return narrow(floor_divide(a, b));
    case Operation::modulo: return narrow(modulo(a, b));
    case Operation::power: return power(a, b);
    case Operation::shift_left: return narrow(a * power_of_two(b));
    case Operation::shift_right: return narrow(floor_divide(a, power_of_two(b)));
    case Operation::bit_and: return narrow(a & b);
    case Operation::bit_or: return narrow(a | b);
    case Operation::bit_xor: break;
  }
  return narrow(a ^ b);
}

std::optional<Value> parse(std::string_view digits, int base) {
  constexpr std::string_view alphabet = "0123456789abcdef";
  if (digits.empty() || digits.size() > most_bits) return std::nullopt;
  Big number;
  for (const char digit : text::lower(digits)) {
    const std::size_t worth = alphabet.substr(0, static_cast<std::size_t>(base)).find(digit);
    if (worth == std::string_view::npos) return std::nullopt;
    number = number * base + worth;
  }
  return narrow(number);
}

std::vector<double> decimal_range(double start, double stop, double step, std::size_t most) {
  const int places = std::max({decimal_places(start), decimal_places(stop), decimal_places(step)});
  const std::string exponent = "e-" + std::to_string(places);
  const Big end = scale(stop, places);
  const Big stride = scale(step, places);

  std::vector<double> numbers;
  for (Big at = scale(start, places); (step > 0 ? at < end : at > end) && numbers.size() < most;
       at = round_significant(at + stride)) {
    numbers.push_back(numbers.empty() ? start : *python::parse_float(at.str() + exponent));
  }
  return numbers;
}

}  // namespace ladon::integer
