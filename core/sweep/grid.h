#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/compose/composer.h"

namespace ladon {

/// The jobs of Hydra's basic sweeper: every combination of the swept values, with the last override changing fastest.
/// A job is worked out from its number, so the grid takes no room for its jobs.
class Grid {
 public:
  static constexpr std::uint64_t most_jobs = 100'000'000;

  /// `base` is the sweep's own composition, whose hydra.sweeper.params come before `overrides`. Throws ConfigError.
  Grid(const Composition& base, const std::vector<Override>& overrides, Repository& repository);

  std::uint64_t size() const { return size_; }
  /// What sets job `number` apart, as Hydra spells it.
  std::vector<std::string> job(std::uint64_t number) const;
  /// The same, after the overrides of hydra's and ladon's settings, which all jobs share.
  std::vector<Override> overrides(std::uint64_t number) const;

  /// One direction of the grid. A position on it gives one override, or several for zip.
  struct Axis {
    std::uint64_t size;
    std::function<std::vector<std::string>(std::uint64_t position)> at;
  };

 private:
  std::vector<Override> settings_;
  std::vector<Axis> axes_;
  std::uint64_t size_ = 1;
};

}  // namespace ladon
