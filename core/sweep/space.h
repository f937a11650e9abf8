#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <ladon/sweeper.h>

#include "core/compose/override.h"
#include "core/compose/repository.h"

namespace ladon {

/// The space of a search. Each swept override is a parameter, and each point stands for the overrides of a job.
class Space {
 public:
  /// Throws ConfigError.
  Space(const std::vector<Override>& overrides, Repository& repository, std::uint64_t seed);

  const std::vector<Dimension>& parameters() const { return parameters_; }
  /// The overrides at a point, including those that are not swept. Throws Error for a point outside the space.
  std::vector<std::string> job(const Point& point) const;
  /// Up to `most` points, chosen to cover both ends of each number and the first `most` options of each choice.
  std::vector<Point> sample(std::uint64_t most) const;

 private:
  std::vector<Dimension> parameters_;
  std::vector<std::function<std::vector<std::string>(const Point&)>> spellers_;  // One for each override.
};

}  // namespace ladon
