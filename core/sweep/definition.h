#pragma once

// How a command line defines a sweep, and what --resume may change in it. Every function may throw ConfigError.

#include <optional>
#include <string>
#include <vector>

#include "core/compose/composer.h"
#include "core/sweep/record.h"

namespace ladon {

/// `ladon.sweep.*`.
struct SweepSettings {
  bool fail_fast = false;
  int retries = 0;
  std::optional<double> timeout_s;
  double grace_s = 0;
  std::string prune_on;  ///< The column of metrics.csv that holds the objective; empty if it has the objective's name.
  std::string prune_by;  ///< The column that counts the steps; empty for the usual one.

  static SweepSettings read(const Config& node);
};

/// The record of a new sweep, without its tree. `program` is the command line without its overrides.
SweepRecord draft_record(Composer& composer, const std::vector<Override>& overrides, std::vector<std::string> program,
                         std::vector<std::string> command);

/// Adds the overrides after --resume, and returns those that give a parameter more values, for JobSource::grow. It
/// refuses any other that would change which jobs there are, or their folders.
std::vector<Override> amend_record(SweepRecord& record, std::vector<Override> overrides);

}  // namespace ladon
