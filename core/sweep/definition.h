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

  static SweepSettings read(const Config& node);
};

/// The record of a new sweep, without its tree. `program` is the command line without its overrides.
SweepRecord draft_record(Composer& composer, const std::vector<Override>& overrides, std::vector<std::string> program,
                         std::vector<std::string> command);

/// Adds the overrides after --resume, and returns those that give a parameter more values, for JobSource::grow. It
/// refuses any other that would change which jobs there are, or their folders.
std::vector<Override> amend_record(SweepRecord& record, std::vector<Override> overrides);

}  // namespace ladon
