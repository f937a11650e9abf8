#pragma once

#include <filesystem>

#include "core/compose/repository.h"
#include "core/sweep/record.h"

namespace ladon {

/// A copy of the config files on the search path: those that the repository has read, and those that a later job may
/// need. The path may be the top of a whole project, so the second kind leaves out large files, hidden files and
/// folders, and run folders. It includes formats other than YAML only in the groups that the repository has read from.
ConfigSources snapshot(const Repository& repository);

constexpr const char* private_tree_file = ".ladon/private-tree.json";

/// Moves the files that not everyone may read out of the record's tree, into a file of the sweep's `folder` that only
/// its owner may read. The folders on the way to a file count too.
void store_private_tree(const std::filesystem::path& folder, SweepRecord& record);
/// The record's tree together with those files. Throws Error if they cannot be read.
ConfigSources whole_tree(const std::filesystem::path& folder, const SweepRecord& record);

}  // namespace ladon
