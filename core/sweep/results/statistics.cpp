#include "core/sweep/results/statistics.h"

#include <algorithm>
#include <vector>

#include <boost/math/distributions/students_t.hpp>

namespace ladon {

Summary Summary::of(std::span<const double> numbers) {
  // The wider type keeps the mean of equal numbers exact, so that their deviation is 0.
  std::vector<long double> kept;
  std::ranges::remove_copy_if(numbers, std::back_inserter(kept), [](double number) { return std::isnan(number); });
  if (kept.empty()) return {};
  long double sum = 0;
  for (const long double number : kept) sum += number;
  const long double mean = sum / kept.size();
  long double squares = 0;
  for (const long double number : kept) squares += (number - mean) * (number - mean);
  return {kept.size(), static_cast<double>(mean),
          kept.size() > 1 ? static_cast<double>(std::sqrt(squares / (kept.size() - 1))) : NAN};
}

double margin_of_difference(const Summary& one, const Summary& other) {
  const auto error_of = [](const Summary& each) { return each.deviation / std::sqrt(static_cast<double>(each.count)); };
  const double error = std::hypot(error_of(one), error_of(other));
  if (!std::isfinite(error)) return NAN;
  if (error == 0) return 0;
  const auto share = [&](const Summary& each) {
    return std::pow(error_of(each) / error, 4) / static_cast<double>(each.count - 1);
  };
  const double degrees_of_freedom = 1 / (share(one) + share(other));
  return error * boost::math::quantile(boost::math::students_t(degrees_of_freedom), 0.975);
}

}  // namespace ladon
