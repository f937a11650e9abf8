#pragma once

#include <string>

#include <ladon/main.h>

#include "apps/runner/command_line.h"
#include "core/compose/composer.h"

// Which config tree, and which primary config in it, a command line means.

namespace ladon {

/// `options` with the tree, the config and the version base that the flags name, or else the program's. If neither
/// names a tree, it is ./cfgs or the one that comes with ladon.
Composer::Options choose_config(Composer::Options options, const CommandLine& line, const Program& program);

/// Throws ConfigError for an override that is really the name of a file.
void refuse_files_as_overrides(const CommandLine& line);

/// Warns if no primary config is chosen, or if its name is a path. Hydra accepts both silently, and neither does what a
/// new user means.
void warn_about_config_name(Composer& composer, const CommandLine& line);

}  // namespace ladon
