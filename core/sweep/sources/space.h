#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <ladon/sweeper.h>

#include "core/compose/override.h"
#include "core/compose/repository.h"

namespace ladon {

/// The space of a search. Each swept override is a parameter or sets replicate keys. A point has a job for each
/// combination of the replicate keys' values.
class Space {
 public:
  /// Throws ConfigError. Keys among `replicates` that are not swept have no effect.
  Space(const std::vector<Override>& overrides, Repository& repository, std::uint64_t seed,
        const std::vector<std::string>& replicates = {});

  const std::vector<Dimension>& parameters() const { return parameters_; }
  /// All swept keys, and those of them that make replicates.
  const std::vector<std::string>& keys() const { return keys_; }
  const std::vector<std::string>& replicate_keys() const { return replicate_keys_; }
  /// How many jobs a point has: at least one.
  std::uint64_t replicates() const { return replicates_; }

  /// The overrides of one job at a point, including those that are not swept. Throws Error for a point outside the
  /// space.
  std::vector<std::string> job(const Point& point, std::uint64_t replicate) const;
  /// Up to `most` points, chosen to cover both ends of each number and the first `most` options of each choice.
  std::vector<Point> sample(std::uint64_t most) const;

 private:
  using Speller = std::function<std::vector<std::string>(const Point& point, std::uint64_t replicate)>;

  bool makes_replicates(const Override& override) const;
  void add_replicates(const Override& override, Repository& repository, std::mt19937_64& random);

  std::vector<Dimension> parameters_;
  std::vector<std::string> keys_;
  std::vector<std::string> replicate_keys_;
  std::uint64_t replicates_ = 1;
  std::vector<Speller> spellers_;  // One for each override.
};

}  // namespace ladon
