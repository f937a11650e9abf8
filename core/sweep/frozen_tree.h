#pragma once

#include "core/compose/repository.h"

namespace ladon {

/// A copy of the config files on the search path: those that the repository has read, and those that a later job may
/// need. The path may be the top of a whole project, so the second kind leaves out large files, hidden folders and run
/// folders. It includes formats other than YAML only in the groups that the repository has read from.
ConfigSources snapshot(const Repository& repository);

}  // namespace ladon
