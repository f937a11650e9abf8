#pragma once

#include <vector>

#include "core/sweep/report/condition.h"
#include "core/sweep/report/report.h"

namespace ladon {

/// Keeps the jobs for which all conditions hold, and ranks them again. No condition holds for a job that lacks its key.
///
/// A key is a metric, a key of the config, a group, `status` or `job`. `metrics.` or `config.` before it says which.
/// The report gets a warning if a metric keeps some replicates of a setting and drops others.
/// Throws ConfigError for a key that no job has, and for one whose two meanings keep different jobs.
void keep_jobs_where(Report& report, const std::vector<Condition>& conditions);

}  // namespace ladon
