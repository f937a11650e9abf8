#pragma once

#include <filesystem>
#include <string_view>

#include "core/compose/composer.h"

namespace ladon {

/// The folder that hydra.run.dir, hydra.sweep.dir or hydra.sweep.subdir names, made safe from what overrides put into
/// it. Their `..` becomes `%2E%2E` and their control characters `%XX`, and a name that is too long for a file system is
/// cut and ends in its hash. An override may still give the start of a path, except in the subdir.
std::filesystem::path folder_name(const Composition& composition, std::string_view key);

}  // namespace ladon
