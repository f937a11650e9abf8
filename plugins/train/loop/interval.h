#pragma once

#include <cstdint>

#include <ladon/codec.h>

namespace ladon::train {

/// How often something happens.
struct Interval {
  enum class Unit : bool { steps, epochs };

  Interval(std::int64_t number, Unit of = Unit::steps) : count(number), unit(of) {}

  std::int64_t count;
  Unit unit;
};

}  // namespace ladon::train

namespace ladon {

/// A number of steps, `epoch`, or a number of epochs as in `2epochs`.
template <>
struct Codec<train::Interval> {
  static Type type();
  static train::Interval read(const Config& node, Builder* builder);
  static Value write(const train::Interval& interval);
};

}  // namespace ladon
