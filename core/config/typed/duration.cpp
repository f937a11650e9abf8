#include "core/config/typed/duration.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include <ladon/codec.h>

#include "core/config/fail.h"
#include "core/config/python/integer.h"
#include "core/config/python/spelling.h"
#include "core/config/typed/conform.h"
#include "core/text/text.h"

namespace ladon::duration {
namespace {

using Operation = integer::Operation;
using Tick = Type::Tick;

struct Unit {
  std::string_view name;
  Tick length;
};

constexpr Unit second{"s", {1, 1}};
/// From the longest to the shortest.
constexpr auto units = std::to_array<Unit>({{"d", {86'400, 1}},
                                            {"h", {3'600, 1}},
                                            {"min", {60, 1}},
                                            second,
                                            {"ms", {1, 1'000}},
                                            {"us", {1, 1'000'000}},
                                            {"µs", {1, 1'000'000}},
                                            {"ns", {1, 1'000'000'000}}});

// These keep every product here within limits::integer_digits, so that integer::apply always has a result.
constexpr std::size_t longest_text = 500;
constexpr int largest_exponent = 999;

/// digits * 10^exponent / divisor units.
struct Spelling {
  Value digits;
  int exponent;
  std::int64_t divisor;
  Unit unit;
};

Value calculate(Operation operation, const Value& left, const Value& right) {
  return integer::apply(operation, left, right).value();
}

Value product(const List& factors) {
  return std::accumulate(factors.begin(), factors.end(), Value(1), [](const Value& left, const Value& right) {
    return calculate(Operation::multiply, left, right);
  });
}

/// Empty if the division leaves a remainder.
std::optional<Value> divide(const Value& dividend, const Value& divisor) {
  if (python::truthy(calculate(Operation::modulo, dividend, divisor))) return std::nullopt;
  return calculate(Operation::floor_divide, dividend, divisor);
}

std::optional<Spelling> parse(const Value& value) {
  if (!value.is_string() || value.string().size() > longest_text) return std::nullopt;
  const std::string_view whole = value.string();
  std::string_view number = whole.substr(0, whole.find_last_of("0123456789") + 1);
  const auto unit = std::ranges::find(units, text::trim(whole.substr(number.size())), &Unit::name);
  // Removes the end of the number from one of `marks` on, and returns what followed the mark.
  const auto cut = [&](std::string_view marks, std::string_view fallback) {
    const std::size_t mark = number.find_first_of(marks);
    if (mark == std::string_view::npos) return fallback;
    return std::exchange(number, number.substr(0, mark)).substr(mark + 1);
  };
  const auto divisor = text::parse<std::int64_t>(cut("/", "1"));
  const std::optional<Value> exponent = python::parse_int(cut("eE", "0"));
  const std::string_view fraction = cut(".", "");
  const std::optional<Value> digits = python::parse_int(fmt::format("{}{}", number, fraction));
  if (unit == units.end() || !digits || !std::ranges::all_of(fraction, text::is_digit) || divisor.value_or(0) <= 0 ||
      !exponent || std::abs(exponent->number()) > largest_exponent) {
    return std::nullopt;
  }
  return Spelling{*digits, static_cast<int>(exponent->integer() - std::ssize(fraction)), *divisor, *unit};
}

/// Empty if the duration is no whole number of ticks.
std::optional<Value> whole_ticks(const Spelling& spelling, Tick tick) {
  const auto power_of_ten = [](int exponent) { return calculate(Operation::power, 10, std::max(exponent, 0)); };
  const Tick unit = spelling.unit.length;
  return divide(product({spelling.digits, power_of_ten(spelling.exponent), unit.numerator, tick.denominator}),
                product({spelling.divisor, power_of_ten(-spelling.exponent), unit.denominator, tick.numerator}));
}

double real_ticks(const Spelling& spelling, Tick tick) {
  const double number =
      python::parse_float(fmt::format("{}e{}", python::str(spelling.digits), spelling.exponent)).value();
  const double up = product({spelling.unit.length.numerator, tick.denominator}).number();
  const double down = product({spelling.divisor, spelling.unit.length.denominator, tick.numerator}).number();
  // The ratio of two units is a whole number this way round, so only one operation rounds.
  return up >= down ? number * (up / down) : number / (down / up);
}

/// An infinite duration needs no unit. Only a count of floating point can hold one.
std::optional<double> infinity(const Value& value) {
  const double number = value.is_real() ? value.number() : 0;
  return std::isinf(number) ? std::optional(number) : std::nullopt;
}

[[noreturn]] void refuse_range(const Config& node, const Type& type, const Value& lowest, const Value& highest) {
  throw node.error(fmt::format("expected a duration from {} to {}, found {}", write(lowest, type).string(),
                               write(highest, type).string(), python::str(node.value())));
}

}  // namespace

Value read(const Config& node, const Type& type) {
  const Value value = node.value();
  const Type& count = *type.element;
  const bool is_whole = count.kind == Type::Kind::integer;
  if (infinity(value)) {
    if (is_whole) refuse_range(node, type, count.lowest, count.highest);
    return value.number();
  }
  const std::optional<Spelling> spelling = parse(value);
  if (!spelling) throw node.error(fmt::format("expected a duration, found {}", found(value)), {advice(value)});

  if (!is_whole) {
    const double ticks = real_ticks(*spelling, type.tick());
    if (std::abs(ticks) > largest_real(count)) refuse_range(node, type, -largest_real(count), largest_real(count));
    return count.is_single_precision ? detail::widen(static_cast<float>(ticks)) : ticks;
  }
  const std::optional<Value> ticks = whole_ticks(*spelling, type.tick());
  if (!ticks)
    throw node.error(fmt::format("expected a multiple of {}, found {}", write(1, type).string(), value.string()));
  if (!is_in_range(*ticks, count)) refuse_range(node, type, count.lowest, count.highest);
  return *ticks;
}

Value write(const Value& ticks, const Type& type) {
  if (infinity(ticks)) return ticks;
  const auto times = [&](const Value& factor) {
    return ticks.is_real() ? fmt::format("{}", ticks.number() * factor.number())
                           : python::str(product({ticks, factor}));
  };
  const Tick tick = type.tick();
  for (const auto& [name, length] : units) {
    const auto units_in_tick =
        divide(product({tick.numerator, length.denominator}), product({tick.denominator, length.numerator}));
    if (units_in_tick) return fmt::format("{}{}", times(*units_in_tick), name);
  }
  return fmt::format("{}/{}s", times(tick.numerator), tick.denominator);
}

std::optional<double> seconds(const Value& value) {
  const std::optional<Spelling> spelling = parse(value);
  return spelling ? real_ticks(*spelling, second.length) : infinity(value);
}

std::string advice(const Value& value) {
  constexpr std::string_view all_units = "the units are ns, us, ms, s, min, h and d";
  if (value.is_number() && std::isfinite(value.number()))
    return fmt::format("add a unit, as in {}s; {}", python::str(value), all_units);
  return fmt::format("write one number and one unit, as in 250ms or 1.5h; {}", all_units);
}

}  // namespace ladon::duration
