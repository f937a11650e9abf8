#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <ladon/value.h>

/// Exact arithmetic on Values of the kinds integer and big_integer.
namespace ladon::integer {

/// floor_divide and modulo round down, as in Python.
enum class Operation : std::uint8_t {
  add,
  subtract,
  multiply,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor
};

/// Empty when the result would have more than limits::integer_digits digits. A divisor must not be zero, and an
/// exponent or a shift must not be negative.
std::optional<Value> apply(Operation operation, const Value& left, const Value& right);

/// Empty for no digits, for a digit that `base` lacks, and for too many digits.
std::optional<Value> parse(std::string_view digits, int base);

/// The numbers from `start` up to `stop` as Hydra's float range gives them: summed in decimal with 28 digits, which
/// decides both their last bits and whether the last one is in. At most `most` of them; all arguments must be finite.
std::vector<double> decimal_range(double start, double stop, double step, std::size_t most);

}  // namespace ladon::integer
