#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "apps/runner/job/run_rank.h"
#include "core/job/run_folder.h"

namespace ladon {

/// What the leader tells its followers, so that they can run their ranks of its job. The config itself is not sent: a
/// follower reads it from the run folder.
struct JobHandoff {
  static JobHandoff from_words(const std::vector<std::string>& words);
  std::vector<std::string> to_words() const;

  /// Reads the leader's record from the run folder. It waits for a part of `timeout`, since a network file system may
  /// be slow to show another machine's new files, and then throws ConfigError.
  JobRecord await_record(std::chrono::milliseconds timeout) const;

  RankStart start;
  /// When the job started, which tells the leader's record from an older one in the same folder.
  std::chrono::system_clock::time_point started;
};

/// The leader's config, for a follower that has composed `own`. Where the two agree, the follower's values are kept,
/// because they know which file they came from.
Composition adopt_config(JobRecord record, const Composition& own);

}  // namespace ladon
