#include "core/sweep/sources/space.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/sweep/sources/axis.h"
#include "core/sweep/sources/params.h"
#include "core/sweep/sources/replicates.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// Up to here a double holds every integer.
constexpr double largest_exact = 9007199254740992.0;

Dimension from_interval(const Sweep::Interval& interval) {
  const bool is_whole = !interval.start.is_real() && !interval.end.is_real();
  return {.low = interval.start.number(), .high = interval.end.number(), .step = is_whole ? 1.0 : 0.0};
}

double number_at(const Axis& axis, std::uint64_t position) {
  return parse_override(axis.at(position)[0]).value()->number();
}

Dimension from_range(const Sweep::Range& range, const Axis& axis) {
  const double first = number_at(axis, 0);
  const double last = number_at(axis, axis.size - 1);
  return {.low = std::min(first, last), .high = std::max(first, last), .step = std::abs(range.step.number())};
}

Dimension from_choices(const Axis& axis) {
  Dimension parameter{.high = static_cast<double>(axis.size - 1), .step = 1};
  for (std::uint64_t i = 0; i < axis.size; ++i) parameter.choices.push_back(text::join(axis.at(i), " "));
  return parameter;
}

void check(const Dimension& parameter, const Origin& origin) {
  if (!std::isfinite(parameter.high - parameter.low)) fail(origin, "a search needs finite numbers");
  if (parameter.low > parameter.high) fail(origin, "the interval's start is above its end");
  if (parameter.step > 0 && std::max(-parameter.low, parameter.high) > largest_exact)
    fail(origin, "a search takes whole numbers up to 2^53");
  if (parameter.log && !parameter.choices.empty()) fail(origin, "a choice has no scale, so it cannot be tagged 'log'");
  if (parameter.log && parameter.low <= 0) fail(origin, "numbers that are tagged 'log' must be above 0");
}

}  // namespace

Space::Space(const std::vector<Override>& overrides, Repository& repository, std::uint64_t seed,
             const std::vector<std::string>& replicates)
    : keys_(swept_keys(overrides)), replicate_keys_(swept_replicates(replicates, keys_)) {
  std::mt19937_64 random(seed);
  for (const Override& override : overrides) {
    const Sweep* sweep = override.sweep();
    if (sweep == nullptr) {
      spellers_.emplace_back(
          [lines = make_axis(override, repository, random).at(0)](const Point&, std::uint64_t) { return lines; });
      continue;
    }
    if (makes_replicates(override)) {
      add_replicates(override, repository, random);
      continue;
    }

    const std::size_t index = parameters_.size();
    Dimension& parameter = parameters_.emplace_back();
    if (const auto* interval = std::get_if<Sweep::Interval>(&sweep->values)) {
      parameter = from_interval(*interval);
      spellers_.emplace_back([index, is_whole = parameter.step > 0, key = override.prefix() + override.target()](
                                 const Point& point, std::uint64_t) {
        return std::vector{key + "=" + python::str(is_whole ? Value(std::llround(point[index])) : point[index])};
      });
    } else {
      const Axis axis = make_axis(override, repository, random);
      if (axis.size == 0) fail(override.origin, "this has no values to search");
      const auto* range = sweep->shuffled ? nullptr : std::get_if<Sweep::Range>(&sweep->values);
      parameter = range != nullptr ? from_range(*range, axis) : from_choices(axis);
      const double first = range != nullptr ? number_at(axis, 0) : 0;
      spellers_.emplace_back([index, axis, first, step = parameter.step](const Point& point, std::uint64_t) {
        return axis.at(static_cast<std::uint64_t>(std::llround(std::abs(point[index] - first) / step)));
      });
    }
    parameter.name = override.target();
    parameter.log = sweep->tags.contains("log");
    check(parameter, override.origin);
    for (const std::string& tag : sweep->tags) {
      if (tag != "log")
        repository.warn({fmt::format("a search knows the tag 'log', and not '{}'", tag), override.origin});
    }
  }
}

bool Space::makes_replicates(const Override& override) const {
  const std::vector<std::string> keys = swept_keys({override});
  const std::size_t replicating = swept_replicates(replicate_keys_, keys).size();
  if (replicating > 0 && replicating < keys.size())
    fail(override.origin, "a search cannot zip a replicate key with a parameter", {"sweep each on its own"});
  return replicating > 0;
}

void Space::add_replicates(const Override& override, Repository& repository, std::mt19937_64& random) {
  if (std::holds_alternative<Sweep::Interval>(override.sweep()->values))
    fail(override.origin, "every trial runs each replicate, so they must be listed", {"write 0,1,2 or range(3)"});
  const Axis axis = make_axis(override, repository, random);
  if (axis.size == 0) fail(override.origin, "this has no values, so a trial would have no job");
  spellers_.emplace_back([axis, stride = replicates_](const Point&, std::uint64_t replicate) {
    return axis.at(replicate / stride % axis.size);
  });
  replicates_ *= axis.size;
  if (replicates_ > Axis::most_values) refuse_size(override.origin, Axis::most_values, "jobs");
}

std::vector<std::string> Space::job(const Point& point, std::uint64_t replicate) const {
  if (point.size() != parameters_.size())
    throw Error(fmt::format("the sweeper gave {} numbers for {} parameters", point.size(), parameters_.size()));
  for (std::size_t i = 0; i < point.size(); ++i) {
    const Dimension& parameter = parameters_[i];
    if (point[i] >= parameter.low && point[i] <= parameter.high) continue;
    throw Error(fmt::format("the sweeper gave {} for '{}', which goes from {} to {}", point[i], parameter.name,
                            parameter.low, parameter.high));
  }
  std::vector<std::string> lines;
  for (const auto& spell : spellers_) std::ranges::move(spell(point, replicate), std::back_inserter(lines));
  return lines;
}

std::vector<Point> Space::sample(std::uint64_t most) const {
  std::uint64_t count = 2;
  for (const Dimension& parameter : parameters_) count = std::max<std::uint64_t>(count, parameter.choices.size());
  std::vector<Point> points(std::min(count, most));
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (const Dimension& parameter : parameters_) {
      points[i].push_back(!parameter.choices.empty() ? static_cast<double>(i % parameter.choices.size())
                          : i % 2 == 0               ? parameter.low
                                                     : parameter.high);
    }
  }
  return points;
}

}  // namespace ladon
