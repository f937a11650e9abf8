#pragma once

#include "core/compose/repository.h"

namespace ladon {

/// The config files of the repository's search path, as they are now: those that it has read, and the others that a
/// later job may need. The path may be the top of a whole project, so of the others it leaves out large files, hidden
/// folders and run folders, and takes files that are not YAML only beside one that was read from a group.
ConfigSources snapshot(const Repository& repository);

}  // namespace ladon
