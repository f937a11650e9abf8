#pragma once

#include <vector>

#include "core/sweep/report/report.h"

namespace ladon {

/// A sweep or a single job, as it is read from its folder.
struct Run {
  Results results;
  Goal goal;
  bool is_sweep = false;
};

/// Makes the jobs of several runs the results of `report`, with its goal and any disagreement. They are not ranked.
///
/// The parameters are all that tells the jobs apart: what a sweep has swept, what the command lines set differently,
/// and then any other group, value or command that differs, as after an edit to a config file. So jobs pass for
/// replicates of one setting only if they are.
void merge_runs(std::vector<Run> runs, Report& report);

}  // namespace ladon
