#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/sweep/sources/axis.h"
#include "core/sweep/sources/job_source.h"

namespace ladon {

/// The jobs of Hydra's basic sweeper: every combination of the swept values, with the last override changing fastest.
/// A job is worked out from its number, so the grid takes no room for its jobs.
///
/// When the grid grows, the combinations that have a new value get the next numbers, so no job's number ever changes.
class Grid final : public JobSource {
 public:
  static constexpr std::uint64_t most_jobs = Axis::most_values;

  /// The same seed gives shuffled sweeps the same order. `growth` is what grow() has recorded. Throws ConfigError.
  Grid(const std::vector<Override>& overrides, Repository& repository, std::uint64_t seed,
       const std::vector<Growth>& growth = {});

  std::uint64_t size() const { return blocks_.back().end(); }
  /// The overrides of job `number`.
  std::vector<std::string> job(std::uint64_t number) const;

  /// Visits every job of a grid that has no more than `most`. What each growth has added gets as many again.
  void sample(std::uint64_t most, const Visitor& visit) const override;
  Sampling sampling() const override { return {.noun = "jobs"}; }
  std::vector<Diagnostic> doubts(const Composition& base) const override;
  std::optional<std::vector<std::string>> foresee(JobNumber number) const override { return job(number); }
  void draw_alone(JobEntry& entry) const override { entry.overrides = job(entry.number); }
  void grow(const Override& override, SweepRecord& record) override;

  Plan start(const Composition& base) override;
  void draw(JobEntry& entry) override { draw_alone(entry); }

 private:
  /// Some consecutive positions of an axis.
  struct Stretch {
    std::uint64_t first;
    std::uint64_t size;
  };
  /// Jobs with consecutive numbers: every combination of one stretch of each axis.
  struct Block {
    JobNumber first = 0;
    std::uint64_t size = 1;
    std::vector<Stretch> stretches;

    JobNumber end() const { return first + size; }
  };

  void extend(const Growth& growth, const Origin& blamed);

  std::vector<Override> overrides_;
  Repository& repository_;
  std::uint64_t seed_;
  std::vector<Axis> axes_;  // One for each override.
  std::vector<Block> blocks_;
  std::vector<std::string> swept_;
};

}  // namespace ladon
