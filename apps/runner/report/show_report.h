#pragma once

#include "apps/runner/command_line.h"

namespace ladon {

/// --report: prints the results of the runs that `line` names, and writes their page unless it asks only for the best.
void show_report(const CommandLine& line);

}  // namespace ladon
