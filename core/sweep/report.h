#pragma once

#include <string>

#include "core/sweep/results.h"

namespace ladon {

/// A page that needs no other file: the table, a metric against each parameter, and the curves in each job's
/// metrics.csv. For a large sweep it shows only the best jobs, and says so.
std::string report_page(const Results& results);

}  // namespace ladon
