#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <ladon/uses.h>

#include "core/compose/composer.h"
#include "core/sweep/results/results.h"

namespace ladon {

/// Where the jobs of a sweep come from: a Grid or a Search.
///
/// A job is its overrides. Its number only names its record and its folder, and only the source knows which overrides
/// a new number gets. Once a job has a record, its overrides are read from there.
class JobSource {
 public:
  struct Plan {
    std::uint64_t jobs = 0;
    std::uint64_t independent_jobs = 0;  ///< How many of the first jobs need no other job's result.
    std::uint64_t most_at_once = 1;
    std::optional<std::uint64_t> most_failures;  ///< More failed jobs than this stop the sweep.
    Goal goal;
    std::vector<std::string> replicates;  ///< The swept keys whose values only repeat a setting.
    bool needs_metrics = false;           ///< Whether the jobs are of no use unless they give metrics.
  };
  /// What sample() visits.
  struct Sampling {
    const char* noun;
    bool are_examples = false;  ///< Whether its jobs only stand for the real ones, so that their numbers mean nothing.
  };
  using Visitor = std::function<void(const JobEntry&)>;

  virtual ~JobSource() = default;

  // These work without start(), and open no plugin.

  /// Visits up to `most` jobs, chosen to cover each parameter's first `most` values.
  virtual void sample(std::uint64_t most, const Visitor& visit) const = 0;
  virtual Sampling sampling() const = 0;
  /// Adds what start() builds from the sweep's config.
  virtual void declare(Uses&) const {}
  /// The warnings of start() that the config alone gives reason for.
  virtual std::vector<Diagnostic> doubts(const Composition& base) const = 0;
  /// The overrides of a job that has no record, if they are known before the sweep runs.
  virtual std::optional<std::vector<std::string>> foresee(JobNumber number) const = 0;
  /// As draw(), for a process that runs this job alone. Throws ConfigError if only the whole sweep can draw it.
  virtual void draw_alone(JobEntry& job) const = 0;
  /// Adds the values of `override` that the sweep's parameter of that name lacks, and notes them in `record`. Throws
  /// ConfigError if the source cannot grow.
  virtual void grow(const Override& override, SweepRecord& record) = 0;
  /// Throws ConfigError if the jobs that were made under these replicate keys do not fit the present ones.
  virtual void check_earlier_replicates(const std::vector<std::string>&) const {}

  /// Reads the sweep's config. Call it once, before the methods below. Throws ConfigError.
  virtual Plan start(const Composition& base) = 0;
  /// Whether the jobs whose results this job needs have all settled.
  virtual bool is_ready(JobNumber) const { return true; }
  /// Gives a new job its overrides.
  virtual void draw(JobEntry& job) = 0;
  /// Takes note of a job that an earlier run of the sweep has recorded.
  virtual void recall(const JobEntry&) {}
  /// Takes note of a job that is done or has failed for good. Throws ConfigError if the sweep cannot go on.
  virtual void settle(const JobEntry&) {}
  /// Writes the source's own results to the sweep's folder. Throws Error if the sweep has missed its purpose.
  virtual void conclude(const Results&) const {}
};

}  // namespace ladon
