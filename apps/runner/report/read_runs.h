#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/sweep/report/report.h"

namespace ladon {

/// What a user asks of --report.
struct ReportQuery {
  std::vector<std::filesystem::path> folders;
  std::vector<std::string> conditions;
  std::vector<std::string> overrides;  ///< They may choose another goal.
};

/// Reads the runs in the folders and below them, and keeps the jobs that fit. A folder that cannot be read becomes a
/// warning. Throws ConfigError if there is no other, or if the query makes no sense for these jobs.
Report read_runs(const ReportQuery& query);

}  // namespace ladon
