#pragma once

#include <filesystem>
#include <vector>

#include "core/compose/override.h"

namespace ladon {

/// --report: prints the results of a sweep or a job, and writes report.html if it may write to the folder.
/// `overrides` may choose another goal.
void show_report(const std::filesystem::path& folder, const std::vector<Override>& overrides, bool as_json);

}  // namespace ladon
