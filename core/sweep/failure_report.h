#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/sweep/scheduler.h"

namespace ladon {

/// The message about a failed job: its error, its overrides, and the end of the first of `logs` that has any text.
/// `retries` is how many a job may get.
std::string failure_report(const Scheduler::Failure& failure, int retries,
                           const std::vector<std::filesystem::path>& logs);

}  // namespace ladon
