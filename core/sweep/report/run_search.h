#pragma once

#include <filesystem>
#include <vector>

#include <ladon/error.h>

namespace ladon {

/// The folders of sweeps and of single jobs among `folders` and below them, each once, in the order of their names.
///
/// The search enters neither a run's folder nor a hidden one. It adds one to `faults` for each folder that it cannot
/// list, that Hydra has written, or that is among `folders` and has no run.
std::vector<std::filesystem::path> find_runs(const std::vector<std::filesystem::path>& folders,
                                             std::vector<Diagnostic>& faults);

}  // namespace ladon
