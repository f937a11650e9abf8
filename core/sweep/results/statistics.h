#pragma once

#include <cmath>
#include <cstddef>
#include <span>

namespace ladon {

/// What some measurements of one quantity say.
struct Summary {
  std::size_t count = 0;
  double mean = NAN;
  double deviation = NAN;  ///< The sample's standard deviation, which takes two measurements.

  /// Leaves out NaN.
  static Summary of(std::span<const double> numbers);
};

/// Half the width of Welch's 95% confidence interval for the difference of two means. NaN if a deviation is NaN.
double margin_of_difference(const Summary& one, const Summary& other);

}  // namespace ladon
