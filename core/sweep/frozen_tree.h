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

// A grid that grows may name an option that was written after the sweep began. Such files are kept apart from the
// tree, because a glob among the sweep's first parameters must go on matching what it did, or the jobs' numbers would
// change.

constexpr const char* later_tree_file = ".ladon/later-tree.json";

/// The files of `group` that are on the disk, and whose options the `frozen` repository lacks.
ConfigSources new_options(Repository& frozen, const std::string& group);
/// Throws Error if the file is there and cannot be read.
ConfigSources read_later_tree(const std::filesystem::path& folder);
/// Only the owner may read the file, unless everyone may read all that it copies.
void write_later_tree(const std::filesystem::path& folder, const ConfigSources& files);

}  // namespace ladon
