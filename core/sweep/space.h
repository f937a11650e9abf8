#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <ladon/sweeper.h>

#include "core/compose/override.h"
#include "core/compose/repository.h"

namespace ladon {

/// The sweeps among some overrides as the parameters of a search, and the way back from a point to overrides.
class Space {
 public:
  /// Throws ConfigError.
  Space(const std::vector<Override>& overrides, Repository& repository, std::uint64_t seed);

  const std::vector<Dimension>& parameters() const { return parameters_; }
  /// With the overrides that are no sweeps. Throws Error for a point outside the space.
  std::vector<std::string> job(const Point& point) const;
  /// At most `most` points, which have both ends of each number and the first `most` of each choice between them.
  std::vector<Point> sample(std::uint64_t most) const;

 private:
  std::vector<Dimension> parameters_;
  std::vector<std::function<std::vector<std::string>(const Point&)>> spellers_;  // One for each override.
};

}  // namespace ladon
