#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "core/compose/override.h"
#include "core/compose/repository.h"
#include "core/sweep/job_source.h"

namespace ladon {

/// The values of one override. A position gives one line as Hydra spells it, or several for zip.
struct Axis {
  std::uint64_t size;
  std::function<std::vector<std::string>(std::uint64_t position)> at;
};

/// Throws ConfigError for an interval. `random` orders a shuffled sweep.
Axis make_axis(const Override& override, Repository& repository, std::mt19937_64& random);

/// The jobs of Hydra's basic sweeper: every combination of the swept values, with the last override changing fastest.
/// A job is worked out from its number, so the grid takes no room for its jobs.
class Grid final : public JobSource {
 public:
  static constexpr std::uint64_t most_jobs = 100'000'000;

  /// The same seed gives shuffled sweeps the same order. Throws ConfigError.
  Grid(const std::vector<Override>& overrides, Repository& repository, std::uint64_t seed);

  std::uint64_t size() const { return size_; }
  /// The overrides of job `number`.
  std::vector<std::string> job(std::uint64_t number) const;

  bool has_sweeper() const override { return false; }
  /// Visits every job of a grid that has no more than `most`.
  void sample(std::uint64_t most, const Visitor& visit) const override;
  std::optional<std::vector<std::string>> foresee(JobNumber number) const override { return job(number); }
  Plan start(const Composition& base) override;
  void draw(JobEntry& entry) override { entry.overrides = job(entry.number); }

 private:
  std::vector<Axis> axes_;
  std::uint64_t size_ = 1;
};

}  // namespace ladon
